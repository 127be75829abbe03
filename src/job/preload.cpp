#include "job/preload.hpp"

#include <cstdlib>

#include "input/words.hpp"

namespace hostpace {
namespace {

std::string ahead_of(const char* variable, const std::string& first) {
  const char* rest = std::getenv(variable);
  return rest != nullptr && *rest != '\0' ? first + ":" + rest : first;
}

}  // namespace

preload::Mode parse_mode(std::string_view text) {
  const auto names = mapped(preload::modes, [](preload::Mode mode) { return std::string{mode_name(mode)}; });
  return preload::modes.at(index_of_name("wait", text, names));
}

std::filesystem::path wrap_library() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libhostpace-wrap.so";
}

std::optional<std::string> why_no_library() {
  if (!HOSTPACE_CUDA) return "this hostpace was built without CUDA";
  if (!std::filesystem::exists(wrap_library())) return wrap_library().string() + " is missing";
  return std::nullopt;
}

std::map<std::string, std::string> preload_environment(const Wrapping& wrapping, const std::string& tally_path) {
  std::map<std::string, std::string> environment{
      {preload::wait_variable, mode_name(wrapping.mode)},
      {preload::pin_variable, wrapping.pin ? "1" : "0"},
      {preload::tally_variable, tally_path},
      // A program built with AddressSanitizer would refuse to start behind any preloaded library.
      {"ASAN_OPTIONS", ahead_of("ASAN_OPTIONS", "verify_asan_link_order=0")}};
  std::filesystem::path library = wrap_library();
  // The loader splits LD_PRELOAD at spaces, but not its search path.
  if (library.string().find(' ') != std::string::npos) {
    environment["LD_LIBRARY_PATH"] = ahead_of("LD_LIBRARY_PATH", library.parent_path());
    library = library.filename();
  }
  // First, because it passes calls on to the libraries behind it, and they may not do the same.
  environment["LD_PRELOAD"] = ahead_of("LD_PRELOAD", library);
  return environment;
}

std::string program_name(const std::vector<std::string>& command) {
  return std::filesystem::path{command.front()}.filename();
}

std::string shell_line(const std::vector<std::string>& command) { return joined(mapped(command, shell_word), " "); }

}  // namespace hostpace
