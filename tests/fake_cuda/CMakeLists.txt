if(HOSTPACE_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(fake_cuda SHARED ${sources})
  set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  target_include_directories(fake_cuda PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(fake_cuda PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(fake_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  # Like the real driver, it calls its own functions and not a preloaded library's.
  target_link_options(fake_cuda PRIVATE -Wl,-Bsymbolic-functions)
  # Binding a function at its first call would take kilobytes of a small stack, and hide what the wait itself needs.
  target_link_options(fake_cuda PRIVATE -Wl,-z,now)
  # LeakSanitizer misreads a loaded library's dynamic thread-local storage, and crashes.
  target_compile_options(fake_cuda PRIVATE -ftls-model=initial-exec)
  add_subdirectory(libraries)
endif()
