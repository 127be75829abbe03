#include "system/role.hpp"

#include <poll.h>
#include <sys/prctl.h>

#include <cstdio>
#include <cstdlib>

#include "input/error.hpp"
#include "input/ranges.hpp"

namespace hostpace {
namespace {

constexpr std::string_view role_prefix = "--internal-role=";

Launch launch_for(const Role& role, const std::vector<std::string>& arguments, std::map<int, int> descriptors,
                  int lifeline) {
  // Not the program's path, which a rebuild may have replaced.
  Launch launch{.arguments = {"/proc/self/exe", std::string{role_prefix} + role.name},
                .descriptors = std::move(descriptors),
                .own_group = role.own_group};
  append(launch.arguments, arguments);
  launch.descriptors[STDIN_FILENO] = lifeline;
  return launch;
}

}  // namespace

void play_role_if_asked(int argc, char** argv, std::span<const Role> roles) {
  for (const Role& role : roles) {
    if (argc < 2 || argv[1] != std::string{role_prefix} + role.name) continue;
    // Not "hostpace", so that `killall hostpace` leaves keepers to clean up.
    prctl(PR_SET_NAME, (std::string{"hp-"} + role.name).c_str());
    try {
      std::exit(role.play(std::vector<std::string>{argv + 2, argv + argc}));
    } catch (const std::exception& error) {
      std::fprintf(stderr, "hostpace %s: %s\n", role.name, message_for(error).c_str());
      std::exit(EXIT_FAILURE);
    }
  }
}

RolePlayer::RolePlayer(const Role& role, const std::vector<std::string>& arguments, std::map<int, int> descriptors)
    : child_(launch_for(role, arguments, std::move(descriptors), lifeline_.reader.number())) {
  lifeline_.reader = Descriptor{};
}

bool dismissed(int milliseconds) {
  pollfd lifeline{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  return poll(&lifeline, 1, milliseconds) > 0;
}

}  // namespace hostpace
