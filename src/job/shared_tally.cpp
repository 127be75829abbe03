#include "job/shared_tally.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace hostpace {
namespace {

// Above the numbers that shells and launchers give out, and below the usual limit.
constexpr int least_inherited_number = 200;

Descriptor new_memory_file() {
  Descriptor file = memory_file(preload::tally_name);
  Descriptor moved{fcntl(file.number(), F_DUPFD_CLOEXEC, least_inherited_number)};
  return std::move(moved.number() >= 0 ? moved : file);
}

}  // namespace

std::int64_t WaitsSeen::waits() const {
  using enum preload::Counter;
  return (*this)[stream_waits] + (*this)[event_waits] + (*this)[context_waits] + (*this)[copy_waits];
}

SharedTally::SharedTally(Command command) : SharedTally(new_memory_file()) {
  if (command == Command::dies_with_launcher) tally_->launcher = getpid();
}

SharedTally::SharedTally(Descriptor file)
    : file_(std::move(file)), tally_(map_shared<preload::Tally>(file_, sizeof(preload::Tally))) {}

std::string SharedTally::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.number()); }

WaitsSeen SharedTally::seen() const {
  WaitsSeen all{.loads = tally_->loads, .cuda_processes = tally_->cuda_processes};
  const std::size_t used = std::min<std::size_t>(tally_->sheets_taken, tally_->sheets.size());
  for (const preload::Sheet& sheet : std::span{tally_->sheets}.first(used)) {
    std::ranges::transform(all.counters, sheet.counters, all.counters.begin(), std::plus{});
    all.lengths += sheet.waits;
  }
  return all;
}

}  // namespace hostpace
