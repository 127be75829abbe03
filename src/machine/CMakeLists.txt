hostpace_library(machine hostpace_experiment hostpace_process PkgConfig::hwloc ${CMAKE_DL_LIBS})
