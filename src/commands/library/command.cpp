#include "cli/command.hpp"

#include <fmt/format.h>

#include "job/preload.hpp"
#include "output/output_file.hpp"

namespace hostpace {
namespace {

// Up to this glibc, the functions that the library calls keep the versions that they had in 2.17.
constexpr int last_portable_glibc_minor = 28;

class LibraryCommand {
 public:
  explicit LibraryCommand(CLI::App& /*command*/) {}

  [[nodiscard]] static int run() {
    if (const auto reason = why_no_library()) throw std::runtime_error("there is no library: " + *reason);
    OutputFile{"-"}.write(wrap_library().string() + "\n");
    if constexpr (__GLIBC_MINOR__ > last_portable_glibc_minor) {
      fmt::print(stderr,
                 "hostpace: this library was built on glibc 2.{}, and may stop programs in an older image. "
                 "The one that ./dev release builds needs only 2.17.\n",
                 __GLIBC_MINOR__);
    }
    return exit_done;
  }
};

const bool has_library_command =
    register_command<LibraryCommand>("library", "Where is the library that wrap preloads, for a container?");

}  // namespace
}  // namespace hostpace
