hostpace_test(results)
