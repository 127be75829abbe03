hostpace_test(advice)
add_dependencies(test-advice hostpace)
