# Each commands/NAME.cpp defines add_NAME_command.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
set(command_list "")
foreach(file IN LISTS commands)
  cmake_path(GET file STEM name)
  string(APPEND command_list "HOSTPACE_COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT commands.inc CONTENT "${command_list}")

hostpace_library(cli CLI11::CLI11 hostpace_advice hostpace_report hostpace_runner)

add_executable(hostpace main/main.cpp ${commands})
target_include_directories(hostpace PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hostpace PRIVATE hostpace_libraries)
install(TARGETS hostpace)
