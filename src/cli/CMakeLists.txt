# Each commands/NAME/command.cpp registers a command. They compile together, here, because CLI11 is slow to compile.
file(GLOB commands CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/commands/*/command.cpp)

hostpace_library(cli CLI11::CLI11 hostpace_page hostpace_runner)

file(GLOB reference CONFIGURE_DEPENDS reference/*.cpp)
add_executable(hostpace main/main.cpp ${commands} ${reference})
target_link_libraries(hostpace PRIVATE hostpace_libraries)
# Installed, it still finds libraries that are not in the system's folders.
set_target_properties(hostpace PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS hostpace)

add_custom_command(TARGET hostpace POST_BUILD VERBATIM
  COMMAND hostpace reference man hostpace.1
  COMMAND gzip -9nf hostpace.1
  COMMAND hostpace reference bash hostpace.bash
  COMMAND hostpace reference zsh _hostpace)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hostpace.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hostpace.bash DESTINATION share/bash-completion/completions RENAME hostpace)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_hostpace DESTINATION share/zsh/site-functions)
