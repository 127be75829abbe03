hostpace_test(input)
