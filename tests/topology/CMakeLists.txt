hostpace_test(topology)
add_dependencies(test-topology hostpace)

# Needs clang, with -fsanitize=fuzzer-no-link in CXXFLAGS; docs/topology.md gives the commands.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz-smi fuzz/smi.cpp)
  target_link_libraries(fuzz-smi PRIVATE hostpace_topology -fsanitize=fuzzer)
endif()
