# Run by cpack. The tarball is for people who cannot install packages, so it carries the libraries that a machine
# is likely to lack, with their licences. The command looks for them in lib/hostpace.
cmake_minimum_required(VERSION 3.22)
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()

set(root ${CPACK_TEMPORARY_DIRECTORY})
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${root}/bin/hostpace RESOLVED_DEPENDENCIES_VAR libraries
  PRE_INCLUDE_REGEXES "^lib(fmt|hwloc|tomlplusplus)\\." PRE_EXCLUDE_REGEXES ".")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} file)
  execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  file(INSTALL ${file} DESTINATION ${root}/lib/hostpace RENAME ${name})
  file(INSTALL /usr/share/doc/${package}/copyright DESTINATION ${root}/lib/hostpace RENAME ${name}.copyright)
endforeach()
