file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hostpace-bench-plan ${sources} ../examined_job.cpp ../program.cpp)
target_link_libraries(hostpace-bench-plan PRIVATE hostpace_libraries)
