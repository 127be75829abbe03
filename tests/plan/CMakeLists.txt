hostpace_test(plan)
add_dependencies(test-plan hostpace)
target_sources(test-plan PRIVATE ${PROJECT_SOURCE_DIR}/bench/plan/readings.cpp)
