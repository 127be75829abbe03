hostpace_test(advice)
