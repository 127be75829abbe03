hostpace_test(report)
