#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "findings/comparable.hpp"
#include "findings/findings.hpp"

namespace hostpace {
namespace {

// /proc counts idle time in 10 ms steps, which alone makes a 200 ms trial err by about 0.02 for each core.
constexpr double outside_floor = 0.08;
constexpr double outside_of_each_core = 0.02;

constexpr double least_sleeps_per_step = 0.1;
constexpr double least_throttled_share = 0.1;

// With more axes varying than this, a cell is named by those that it sets.
constexpr std::size_t most_axes_named = 5;

class Caveats {
 public:
  explicit Caveats(const Result& result) : cells_(result.cells), is_plan_(result.kind == FileKind::plan) {}

  /// One finding for all the cells that `apply`, if there are any.
  template <class Applies>
  void add(std::string kind, Applies applies, std::string_view text, Weight weight = Weight::warning) {
    const auto count = std::ranges::count_if(cells_, applies);
    if (count == 0) return;
    const CellResult& cell = *std::ranges::find_if(cells_, applies);
    // What is said of figures is not about the cells that have none.
    const auto all = cell.has_figures() ? std::ranges::count_if(cells_, &CellResult::has_figures) : std::ssize(cells_);
    const std::string first = name_of_cell(cell);
    const std::string which = count == all ? (cells_.size() == 1 ? "The cell" : "Every cell")
                              : count == 1 ? fmt::format("The cell with {}", first)
                                           : fmt::format("{} cells, such as {}", count, first);
    findings.push_back({std::move(kind), fmt::format("{}: {}", which, text), "", cell.source, {}, weight});
  }

  std::vector<Finding> findings;

 private:
  /// A plan's sweep names the job and the box. What differs between those was set by the parts, and not by the user.
  [[nodiscard]] std::string name_of_cell(const CellResult& cell) const {
    const auto is_peer = [&](const CellResult* other) { return !is_plan_ || other->sweep == cell.sweep; };
    auto shown = varying_axes(filtered(group_of(cells_), is_peer));
    if (shown.size() > most_axes_named)
      std::erase_if(shown, [&](const Axis* axis) { return axis->field(cell.config) == axis->field({}); });
    std::vector parts{is_plan_ && !cell.sweep.empty() ? "[" + cell.sweep + "]" : "", describe(cell.config, shown)};
    std::erase(parts, "");
    return joined(parts, " ");
  }

  const std::vector<CellResult>& cells_;
  bool is_plan_;
};

void add_failures(Caveats& caveats, const Result& result) {
  constexpr std::size_t most_reasons = 20;
  std::map<std::string, bool> reasons;
  for (const CellResult& cell : result.cells) {
    if (!cell.error.empty() && reasons.size() < most_reasons) reasons.emplace(cell.error, cell.refused);
  }
  for (const auto& [reason, refused] : reasons) {
    const char* kind = refused ? "refused" : "failed";
    caveats.add(
        kind, [&](const CellResult& cell) { return cell.error == reason; }, fmt::format("{}, as {}.", kind, reason));
  }
}

void add_disturbances(Caveats& caveats, const Result& result) {
  double most_outside = 0;
  for (const CellResult& cell : result.cells) {
    if (disturbed(cell)) most_outside = std::max(most_outside, cell[Metric::outside_cores].value);
  }
  caveats.add(
      "outside-cpu", disturbed,
      fmt::format("other programs, or the hypervisor, took up to {} CPUs from it during the trials. Stop them, or "
                  "pick quiet cores with taskset, and run again.",
                  rounded(most_outside)));
  caveats.add("never-slept", never_slept,
              "blocking was asked for, but workers slept in under a tenth of their waits, so they saved little CPU.");
  caveats.add(
      "throttled", [](const CellResult& cell) { return cell.config.quota == 0 && was_throttled(cell); },
      fmt::format("throttled by the CPU limit of {} cores that hostpace itself runs under.",
                  rounded(result.machine.quota.value_or(0))));
  caveats.add(
      "one-trial",
      [](const CellResult& cell) { return cell.has_figures() && !cell[Metric::steps_per_s].has_interval(); },
      "one trial gives no interval, and so no comparison. Use --repeats 3 or more, and a --time-limit that leaves room "
      "for them.");
}

void add_sources(Caveats& caveats) {
  const auto from = [](Source source) {
    return [source](const CellResult& cell) { return cell.has_figures() && cell.source == source; };
  };
  caveats.add(
      "emulated", from(Source::emulated),
      "emulated. Threads, pinning, load and the scheduler are real; each GPU is a queue of deadlines, without a "
      "driver's locks.",
      Weight::usual);
  caveats.add(
      "shared-card", from(Source::shared_card),
      "shared-card. Workers had a stream each on one card, and shared its driver's locks and wake-up path, so auto "
      "and blocking may differ on several cards.");
  caveats.add(
      "shared-work",
      [](const CellResult& cell) {
        return cell.has_figures() && competes_for_card(cell) && cell.config.work != Work::timed;
      },
      "the workers' kernels competed for that one card, so no finding about several GPUs is drawn. Use --gpus 1, or "
      "--work timed.");
  caveats.add(
      "shared-link",
      [](const CellResult& cell) { return cell.has_figures() && competes_for_card(cell) && cell.config.uses_links(); },
      "the workers' copies shared that card's one real link, so no finding about several GPUs is drawn. Use --gpus "
      "1, or --backend emulated.");
  caveats.add(
      "imitated-link",
      [](const CellResult& cell) {
        return cell.has_figures() && cell.source < Source::emulated && cell.config.link && cell.config.may_use_links();
      },
      "the link is an imitation. Each copy ran over the real link, and the stream was then held for the rest of the "
      "time.");
}

}  // namespace

bool disturbed(const CellResult& cell) {
  return cell.has(Metric::outside_cores) &&
         cell[Metric::outside_cores].value > outside_floor + outside_of_each_core * cell.config.cores;
}

bool was_throttled(const CellResult& cell) {
  return cell.has(Metric::throttled_share) && cell[Metric::throttled_share].value > least_throttled_share;
}

bool slept(const CellResult& cell) {
  // One thread that drives several GPUs may sleep for only the first of them.
  return cell.has(Metric::sleeps_per_step) &&
         cell[Metric::sleeps_per_step].value * cell.config.gpus_per_thread() >= least_sleeps_per_step;
}

bool never_slept(const CellResult& cell) {
  return traits_of(cell.config.wait).blocks && cell.has(Metric::sleeps_per_step) && !slept(cell);
}

std::vector<Finding> caveats_of(const Result& result) {
  Caveats caveats{result};
  if (!result.complete) {
    caveats.findings.push_back({"incomplete", fmt::format("The run was stopped early; {} of {} have figures.",
                                                          std::ranges::count_if(result.cells, &CellResult::has_figures),
                                                          counted(std::ssize(result.cells), "cell"))});
    caveats.findings.back().weight = Weight::warning;
  }
  add_failures(caveats, result);
  add_disturbances(caveats, result);
  add_sources(caveats);
  return caveats.findings;
}

}  // namespace hostpace
