hostpace_library(cards hostpace_probe hostpace_report)
hostpace_data(cards)
