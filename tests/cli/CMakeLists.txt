hostpace_test(cli)
