hostpace_test(wait)
