hostpace_test(cards)
target_link_libraries(test-cards PRIVATE hostpace_accuracy)
add_dependencies(test-cards hostpace)
