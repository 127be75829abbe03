# The public library. It links to nothing but libc, so it uses no exceptions, RTTI or guarded statics.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hostpace_wait STATIC ${sources})
add_library(hostpace::wait ALIAS hostpace_wait)
set_target_properties(hostpace_wait PROPERTIES EXPORT_NAME wait POSITION_INDEPENDENT_CODE ON)
target_compile_features(hostpace_wait PRIVATE cxx_std_20)
target_compile_options(hostpace_wait PRIVATE -O2 -fno-exceptions -fno-rtti -fno-math-errno -U_GLIBCXX_ASSERTIONS)
target_include_directories(hostpace_wait
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(hostpace_wait PUBLIC pthread ${CMAKE_DL_LIBS})

if(HOSTPACE_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
  target_sources(hostpace_wait PRIVATE ${cuda_sources})
  target_include_directories(hostpace_wait SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hostpace)
write_basic_package_version_file(hostpace-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS hostpace_wait EXPORT hostpace)
install(EXPORT hostpace NAMESPACE hostpace:: FILE hostpace-config.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hostpace-config-version.cmake DESTINATION ${package_dir})
install(DIRECTORY include/ TYPE INCLUDE)
