hostpace_library(launch hostpace_report hostpace_runner)
if(HOSTPACE_CUDA)
  add_dependencies(hostpace_launch hostpace-wrap)
endif()
