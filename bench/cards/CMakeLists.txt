file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hostpace-bench-cards ${sources})
target_link_libraries(hostpace-bench-cards PRIVATE hostpace_libraries)
