if(HOSTPACE_CUDA)
  add_executable(hostpace-bench-wrap main.cpp worker.cpp)
  target_include_directories(hostpace-bench-wrap PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(hostpace-bench-wrap PRIVATE hostpace_libraries)

  # An ordinary runtime-API program, as nvcc builds it by default: the runtime is linked statically.
  set(programs ${PROJECT_BINARY_DIR}/bench/wrap)
  configure_file(workloads.py ${programs}/workloads.py COPYONLY)
  add_custom_command(OUTPUT ${programs}/runtime-workloads
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -Wno-deprecated-gpu-targets -o ${programs}/runtime-workloads
            ${CMAKE_CURRENT_SOURCE_DIR}/runtime_workloads.cu
    DEPENDS runtime_workloads.cu VERBATIM)
  add_custom_target(runtime_workloads DEPENDS ${programs}/runtime-workloads)
  add_dependencies(hostpace-bench-wrap hostpace runtime_workloads)
endif()
