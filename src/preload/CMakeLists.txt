# The library that is loaded into other people's programs. Like the wait, it needs nothing but libc.
if(HOSTPACE_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(hostpace-wrap MODULE ${sources})
  set_target_properties(hostpace-wrap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(hostpace-wrap PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(hostpace-wrap SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # dlsym must end in a tail call in every kind of build, so this is always optimised and never instrumented.
  target_compile_options(hostpace-wrap PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all -fno-exceptions -fno-rtti
    -ftls-model=initial-exec -U_GLIBCXX_ASSERTIONS)
  target_link_libraries(hostpace-wrap PRIVATE hostpace::wait)
  # Binding a function at its first call would take kilobytes of the waiting thread's stack.
  target_link_options(hostpace-wrap PRIVATE
    LINKER:--as-needed,-Bsymbolic-functions,-z,nodelete,-z,now,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  install(TARGETS hostpace-wrap DESTINATION lib)
endif()
