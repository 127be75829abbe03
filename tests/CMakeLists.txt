find_package(Catch2 REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(Catch)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(test_support PUBLIC hostpace_libraries Catch2::Catch2 ${RAPIDCHECK_LIBRARY})
target_compile_definitions(test_support PUBLIC HOSTPACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests compile in half the time unoptimised; what they test is still optimised.
target_compile_options(test_support PUBLIC -O0 -Wno-conversion -Wno-shadow)

# hostpace_test(NAME): the current folder's sources, as the program build/tests/test-NAME.
function(hostpace_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test-${name} ${sources})
  set_target_properties(test-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(test-${name} PRIVATE test_support)
  catch_discover_tests(test-${name} TEST_PREFIX "${name}: " PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 300)
endfunction()

hostpace_add_folders(${CMAKE_CURRENT_SOURCE_DIR})
