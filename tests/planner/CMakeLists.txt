hostpace_test(planner)
add_dependencies(test-planner hostpace)
target_compile_definitions(test-planner PRIVATE HOSTPACE_RUNS="${PROJECT_SOURCE_DIR}/bench/plan/runs")
