hostpace_library(input tomlplusplus::tomlplusplus)
