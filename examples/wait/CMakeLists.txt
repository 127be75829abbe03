cmake_minimum_required(VERSION 3.22)
project(wait_example LANGUAGES C)

# Either an installed hostpace, or one fetched from the git repository given as -DHOSTPACE_GIT=URL.
if(HOSTPACE_GIT)
  include(FetchContent)
  FetchContent_Declare(hostpace GIT_REPOSITORY ${HOSTPACE_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(hostpace)
else()
  find_package(hostpace REQUIRED)
endif()

add_executable(any_condition any_condition.c)
target_link_libraries(any_condition PRIVATE hostpace::wait)

find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  add_executable(stream stream.c)
  target_link_libraries(stream PRIVATE hostpace::wait CUDA::cudart)
endif()
