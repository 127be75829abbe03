#include "commands/wrap/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "output/table.hpp"

namespace hostpace {
namespace {

using preload::Counter;

// Less is a kernel being loaded at its first launch.
constexpr Duration least_queueing_shown = 100ms;

double quotient(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
}

std::string kinds_of_waits(const WaitsSeen& seen) {
  std::vector<std::string> kinds;
  for (const auto& [counter, name] : {std::pair{Counter::stream_waits, "stream"},
                                      {Counter::event_waits, "event"},
                                      {Counter::context_waits, "context"},
                                      {Counter::copy_waits, "copy"}}) {
    if (seen[counter] > 0) kinds.push_back(fmt::format("{} {}", seen[counter], name));
  }
  return fmt::format("{}", fmt::join(kinds, ", "));
}

std::string own_waits(const WaitsSeen& seen) {
  return fmt::format("{} and {}", counted(seen[Counter::callbacks], "host callback"),
                     counted(seen[Counter::polls], "poll"));
}

std::vector<std::string> remarks(const WaitsSeen& seen, const Wrapping& wrapping) {
  std::vector<std::string> lines;
  if (const auto unchanged = seen[Counter::unchanged_waits]; unchanged > 0) {
    lines.push_back(fmt::format("{} stayed CUDA's own: the driver refused the change, or does not yield through libc.",
                                counted(unchanged, "wait")));
  }
  if (const auto overridden = seen[Counter::overridden_flags]; overridden > 0) {
    lines.push_back(fmt::format("The program chose its own wait {}; {} was used instead.", counted(overridden, "time"),
                                mode_name(wrapping.mode)));
  }
  if (seen.waits() > 0 && seen[Counter::callbacks] + seen[Counter::polls] > seen.waits()) {
    lines.push_back(fmt::format("The program also made {}. If it waits by those, that is unchanged.", own_waits(seen)));
  }
  if (const Duration queued{seen[Counter::queued_ns]}; queued > least_queueing_shown) {
    lines.push_back(fmt::format("Launches waited {} for room in CUDA's queue.", rounded(queued)));
  }
  if (seen[Counter::pinned] > 0) lines.push_back("Pinned near " + counted(seen[Counter::pinned], "opened card") + ".");
  if (seen[Counter::not_pinned] > 0) {
    lines.push_back(fmt::format("Not pinned for {}: its local CPUs are unknown, or none of them is allowed.",
                                counted(seen[Counter::not_pinned], "opened card")));
  }
  return lines;
}

}  // namespace

std::optional<std::string> why_no_waits(const WaitsSeen& seen) {
  if (seen.waits() > 0) return std::nullopt;
  if (seen.loads == 0) {
    return "the library could not be loaded: " +
           why_no_library().value_or("the program is statically linked, set-user-id, or for another architecture");
  }
  if (seen.cuda_processes == 0) {
    return "no process that reported here launched CUDA work or waited for it. One with a cleared environment (env -i, "
           "sudo) loses the library and keeps CUDA's wait. One on another machine or under another hostpace command "
           "does not report here, nor does another user's that has closed its descriptors";
  }
  return fmt::format("the program made {} launches, {}, but none of CUDA's waits", seen[Counter::launches],
                     own_waits(seen));
}

std::string wrap_summary(const WaitsSeen& seen, const Wrapping& wrapping, Seconds elapsed) {
  std::string text;
  if (const auto why = why_no_waits(seen)) {
    text = wrapped(terminal_text("no waits seen; " + *why + "."), "hostpace wrap: ");
  } else {
    const Duration waited{seen[Counter::waited_ns]};
    const double cpu_share = std::min(quotient(seen[Counter::waiting_cpu_ns], seen[Counter::timed_ns]), 1.0);
    text = fmt::format(
        "hostpace wrap: {} ({}) in {} process{} over {}; wait {}, measured\n"
        "  lengths            median {}, 90% under {}, 99% under {}; {} in all\n"
        "  launches per wait  {}\n"
        "  CPU while waiting  {}, {} of that time\n",
        counted(seen.waits(), "wait"), kinds_of_waits(seen), seen.cuda_processes, seen.cuda_processes == 1 ? "" : "es",
        rounded(elapsed), mode_name(wrapping.mode), rounded(seen.lengths.quantile(0.5)),
        rounded(seen.lengths.quantile(0.9)), rounded(seen.lengths.quantile(0.99)), rounded(waited),
        rounded(quotient(seen[Counter::launches], seen.waits())), rounded(Seconds{waited} * cpu_share),
        percent(cpu_share));
  }
  for (const std::string& line : remarks(seen, wrapping)) text += wrapped(line, "  ");
  return text;
}

}  // namespace hostpace
