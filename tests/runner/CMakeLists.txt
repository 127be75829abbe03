hostpace_test(runner)
