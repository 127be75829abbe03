hostpace_test(machine)
