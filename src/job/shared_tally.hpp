// The launcher's end of the tally.
#pragma once

#include <string>

#include "preload/tally.hpp"
#include "system/descriptor.hpp"

namespace hostpace {

/// A tally's sheets, added up.
struct WaitsSeen {
  std::int64_t loads = 0;
  std::int64_t cuda_processes = 0;
  std::array<std::int64_t, static_cast<std::size_t>(preload::Counter::count)> counters{};
  Histogram lengths;

  [[nodiscard]] std::int64_t operator[](preload::Counter counter) const {
    return counters.at(static_cast<std::size_t>(counter));
  }
  /// Of all kinds.
  [[nodiscard]] std::int64_t waits() const;
};

/// The memory has no name in any folder, so nothing is left behind, however the launcher ends.
class SharedTally {
 public:
  enum class Command { dies_with_launcher, outlives_launcher };
  explicit SharedTally(Command command = Command::dies_with_launcher);
  /// Another process's, from a descriptor that it passed on.
  explicit SharedTally(Descriptor file);

  /// Where descendants open it, even those whose descriptors were closed on the way.
  [[nodiscard]] std::string path() const;
  /// For a command to inherit under the same number, as it cannot open the path once it has become another user.
  [[nodiscard]] int descriptor() const { return file_.number(); }
  [[nodiscard]] WaitsSeen seen() const;
  /// The adaptive wait keeps what it learns in each `situation` apart.
  void switch_to(preload::Mode mode, unsigned situation = 0) const { tally_->switch_to(mode, situation); }

 private:
  Descriptor file_;
  std::shared_ptr<preload::Tally> tally_;
};

}  // namespace hostpace
