hostpace_library(try hostpace_launch)
