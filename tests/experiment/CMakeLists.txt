hostpace_test(experiment)
