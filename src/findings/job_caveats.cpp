#include "findings/job_caveats.hpp"

#include <fmt/format.h>

namespace hostpace {
namespace {

// Until a job's steps are known; measured on C++ that only launches.
constexpr Duration recording_a_call = 140ns;
constexpr double least_told_cost = 0.01;

}  // namespace

std::optional<double> busy_at_most(const JobProfile& profile) {
  constexpr double least_told_doubt = 0.05;
  const double doubt = sum_of(profile.usual.ranks,
                              [](const Rank& rank) {
                                return sum_of(rank.cards, [](const auto& card) { return card.second.doubt.count(); }) *
                                       rank.counts.rate();
                              }) /
                       static_cast<double>(profile.time.cards.size());
  const bool hides_exchanges =
      busy_method(profile.usual) >= BusyMethod::nvml && profile.usual.ranks.front().counts.exchanges > 0;
  return doubt >= least_told_doubt || hides_exchanges ? std::optional{std::min(profile.time.busy + doubt, 1.0)}
                                                      : std::nullopt;
}

std::vector<Finding> job_caveats(const JobProfile& profile) {
  std::vector<Finding> caveats;
  const auto add = [&](const char* kind, Weight weight, std::string text) {
    caveats.push_back({.kind = kind, .text = std::move(text), .weight = weight});
  };
  if (profile.was_brief) {
    const StepCounts& counts = profile.usual.ranks.front().counts;
    const double cost = recording_a_call / counts.length * counts.calls;
    const std::string slowed =
        cost >= least_told_cost ? fmt::format(" Recording every launch may have slowed it by {}.", percent(cost)) : "";
    add("too-short", Weight::warning,
        (counts.steps > 1
             ? "The job ended before it was steady, so its own figures are rough, and its loaders and neighbours were "
               "not seen."
             : "No step repeats in the job's launches, so all of them count as one step.") +
            slowed);
  } else if (!profile.was_steady) {
    add("never-steady", Weight::warning,
        "The job never became steady: its rate kept changing. These figures are for the time in which it was "
        "measured.");
  }
  for (const auto& [bus_id, card] : profile.around.cards) {
    if (card.other_processes > 0) {
      add("gpu-in-use", Weight::warning,
          fmt::format("Other programs use the GPU at {}. The job takes turns with their kernels, which may be taken "
                      "for its own, or blamed on the host.",
                      bus_id));
    }
  }
  if (const BusyMethod method = busy_method(profile.usual); method != BusyMethod::trace) {
    const bool failed = method != BusyMethod::events && !profile.why_no_events.empty();
    std::string text = fmt::format("The kernels were not traced, as {}.{} Their time was {}", profile.why_no_trace,
                                   failed ? " Nor were they timed with events, as " + profile.why_no_events + "." : "",
                                   method_text(method));
    const auto most = busy_at_most(profile);
    if (most > profile.time.busy) {
      text += fmt::format(
          ", which counts copies as use. This job's hide its kernels, which may take any share of the "
          "time up to {}; the figures here assume half of that",
          percent(*most));
    } else if (most) {
      text += ", and includes the exchanges";
    } else if (method == BusyMethod::waits) {
      text += ", which miss kernels that overlap its own work";
    }
    add("untraced", most || failed || method == BusyMethod::waits ? Weight::warning : Weight::detail, text + ".");
  }
  if (const std::string spinning = spinning_remark(profile); !spinning.empty())
    add("pool-spins", Weight::warning, spinning + ".");
  if (profile.windows_set_aside > 0) {
    add("set-aside", Weight::detail,
        fmt::format("Measuring was begun again {}, after a pause or other work, such as a checkpoint or evaluation.",
                    counted(profile.windows_set_aside, "time")));
  }
  return caveats;
}

}  // namespace hostpace
