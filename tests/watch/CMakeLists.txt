hostpace_test(watch)
add_dependencies(test-watch hostpace)
