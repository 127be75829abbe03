# Run by cpack on the installed tree, for what differs between the .deb and the tarball.
cmake_minimum_required(VERSION 3.22)
set(root ${CPACK_TEMPORARY_DIRECTORY})

if(CPACK_GENERATOR STREQUAL "DEB")
  # Debian's zsh looks in site-functions only under /usr/local.
  file(RENAME ${root}/usr/share/zsh/site-functions ${root}/usr/share/zsh/vendor-completions)
  return()
endif()

# The tarball is for people who cannot install packages, so it carries the libraries that a machine is likely to
# lack, with their licences.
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
