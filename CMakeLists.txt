cmake_minimum_required(VERSION 3.22)
project(hostpace VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Measures how the host paces its GPUs, says why, and fixes it")

include(GNUInstallDirs)
option(HOSTPACE_TOOLS "Build the command, the benchmarks and the tests, beside the wait library" ${PROJECT_IS_TOP_LEVEL})
option(HOSTPACE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT DEFINED HOSTPACE_CUDA OR HOSTPACE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(HOSTPACE_CUDA AND NOT CUDAToolkit_FOUND)
  message(FATAL_ERROR "HOSTPACE_CUDA is on, but no CUDA toolkit 12 or later was found; set CUDAToolkit_ROOT")
endif()
set(HOSTPACE_CUDA ${CUDAToolkit_FOUND})
if(NOT HOSTPACE_CUDA)
  message(STATUS "hostpace: building without CUDA, which needs toolkit 12 or later")
endif()

if(HOSTPACE_TOOLS)
  include(cmake/Tools.cmake)
else()
  add_subdirectory(src/wait)
endif()
