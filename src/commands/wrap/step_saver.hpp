// `wrap --save`: observing the command's steps, on a thread beside the launcher's.
#pragma once

#include <future>

#include "job/profile.hpp"
#include "job/shared_tally.hpp"
#include "output/output_file.hpp"

namespace hostpace {

/// Make it before the command is started. It looks for a few seconds once the command is steady, and for those the
/// command has its own wait in place of `mode`.
class StepSaver : boost::noncopyable {
 public:
  StepSaver(const SharedTally& tally, preload::Mode mode);
  ~StepSaver() { command_ended_ = true; }

  /// For the command's environment.
  [[nodiscard]] std::pair<std::string, std::string> variable() const { return record_.variable(); }
  /// Call once the command has ended. Returns a sentence on what became of the file, and never throws: the exit status
  /// stays the command's.
  std::string save(const std::vector<std::string>& command, const OutputFile& file);

 private:
  SharedRecord record_;
  std::atomic<bool> command_ended_{false};
  const Host host_;
  std::future<std::optional<JobProfile>> profile_;
};

}  // namespace hostpace
