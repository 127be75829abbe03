if(HOSTPACE_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(fake_cuda SHARED ${sources})
  set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  target_include_directories(fake_cuda PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(fake_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  # Like the real driver, it calls its own functions and not a preloaded library's.
  target_link_options(fake_cuda PRIVATE -Wl,-Bsymbolic-functions)
endif()
