hostpace_test(planner)
add_dependencies(test-planner hostpace)
