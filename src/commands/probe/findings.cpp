#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "commands/probe/probe.hpp"

namespace hostpace::probe {
namespace {

#if defined(NDEBUG) && defined(__OPTIMIZE__)
constexpr bool debug_build = false;
#else
constexpr bool debug_build = true;
#endif

/// Smaller differences than this share are not worth a finding.
constexpr double notable = 0.05;

class CardFindings {
 public:
  CardFindings(const CardResult& card, bool named, std::vector<Finding>& findings)
      : card_(card), prefix_(named ? card.bus_id + ": " : ""), findings_(findings) {}

  void clocks() {
    std::set<std::string> reasons;
    std::vector<std::string> throttled;
    const Figure* least_steady = nullptr;
    for (const Figure& figure : card_.figures) {
      if (figure.at) continue;
      const auto& held_by = figure.conditions.throttle_reasons;
      reasons.insert(held_by.begin(), held_by.end());
      if (!held_by.empty()) throttled.push_back(figure.name);
      if (swing(figure) > (least_steady != nullptr ? swing(*least_steady) : notable)) least_steady = &figure;
    }
    if (!throttled.empty()) {
      add("throttled",
          fmt::format("The clock was held down ({}) during: {}. A long job may run slower still.",
                      fmt::join(reasons, ", "), fmt::join(throttled, "; ")),
          "hostpace probe --time 2s");
    }
    if (least_steady != nullptr) {
      const Range mhz = *least_steady->conditions.sm_mhz;
      add("boost", fmt::format("The clock moved between {} and {} MHz over the repeats of {}, the most of any figure.",
                               mhz.least, mhz.most, least_steady->name));
    }
  }

  void link() {
    if (card_.link && card_.best_link && line_gbps(*card_.link) < line_gbps(*card_.best_link)) {
      add("narrow-link", fmt::format("Under load the link ran at {}, though the card can do {}. Check how many lanes "
                                     "its slot has, whether another slot shares them, and the riser.",
                                     to_text(*card_.link), to_text(*card_.best_link)));
    }
    const Figure* alone = card_.find(alone_name);
    const Figure* together = card_.find(together_name);
    if (alone != nullptr && together != nullptr && clearly_above(alone->estimate, together->estimate, notable)) {
      add("shared-link",
          fmt::format("Uploads fall from {} to {} GB/s when all cards copy at once: they share a link "
                      "or the host's memory.",
                      rounded(alone->estimate.value), rounded(together->estimate.value)),
          "hostpace topology");
    }
  }

  void workload(const Figure& best) {
    std::string text = fmt::format("{} is limited by {}, and reaches {} of the card's roofline.", best.name,
                                   name_of(best.roofline->limiter), percent(best.roofline->share));
    const auto plateau = std::ranges::find_if(card_.figures, [&](const Figure& point) {
      return point.name == best.name && point.at && point.estimate.value <= best.estimate.value * (1 + 2 * notable);
    });
    if (plateau != card_.figures.end())
      text += fmt::format(" It first comes within {} of that at {}.", percent(2 * notable),
                          counted(static_cast<std::int64_t>(*plateau->at), "block"));
    for (const auto& [full, what] : {std::pair<std::uint64_t, const char*>{card_.multiprocessors, "multiprocessors"},
                                     {card_.wave, "blocks that run at once"}}) {
      const Figure* even = card_.find(best.name, full);
      const Figure* over = card_.find(best.name, full + 1);
      if (even == nullptr || over == nullptr || !clearly_above(over->estimate, even->estimate, notable)) continue;
      text += fmt::format(" One block more than the {} {} takes {} longer.", full, what,
                          percent(over->estimate.value / even->estimate.value - 1));
    }
    add("limiter", text);
  }

 private:
  static double swing(const Figure& figure) {
    const auto& mhz = figure.conditions.sm_mhz;
    return mhz ? 1 - mhz->least / mhz->most : 0;
  }
  void add(const char* kind, const std::string& text, const char* fix = "") {
    findings_.push_back({kind, prefix_ + text, fix});
  }

  const CardResult& card_;
  std::string prefix_;
  std::vector<Finding>& findings_;
};

std::string ceilings_text(const CardResult& card) {
  std::vector<std::string> parts;
  if (const auto rate = card.ceiling(Resource::fp32)) parts.push_back(rounded(*rate / 1e12) + " TFLOP/s in fp32");
  if (const auto rate = card.ceiling(Resource::memory)) parts.push_back(rounded(*rate / 1e9) + " GB/s in its memory");
  if (const Figure* up = card.find(alone_name)) parts.push_back(rounded(up->estimate.value) + " GB/s from the host");
  for (const Figure& figure : card.figures) {
    if (parts.empty() && !figure.at)
      parts.push_back(fmt::format("{} {} in {}", rounded(figure.estimate.value), figure.unit, figure.name));
  }
  return parts.empty() ? "gave no figures" : fmt::format("reaches {}", fmt::join(parts, ", "));
}

/// The ceilings of the first card, and what is wrong with any.
Finding probe_verdict(const ProbeResult& result) {
  const auto found = [&](const char* kind) { return std::ranges::count(result.findings, kind, &Finding::kind) > 0; };
  const bool poor_link = found("narrow-link") || found("shared-link");
  const CardResult& card = result.cards.front();
  return {.kind = "verdict",
          .text = fmt::format("The {}{} {}.{}{}{}", result.cards.size() > 1 ? "first " : "", card.name,
                              ceilings_text(card), result.failed ? " A part of the probe failed." : "",
                              poor_link ? " A link is slower than it could be." : "",
                              found("throttled") ? " A clock was held down." : ""),
          .cause = poor_link ? Cause::copies : Cause::gpu};
}

}  // namespace

void add_findings(ProbeResult& result) {
  if (debug_build) {
    result.findings.push_back({"debug-build",
                               "This is a debug build, so latencies and small copies read slower than they are.",
                               "./dev build"});
  }
  for (const CardResult& card : result.cards) {
    CardFindings findings{card, result.cards.size() > 1, result.findings};
    findings.clocks();
    findings.link();
    for (const Figure& figure : card.figures) {
      if (figure.roofline && !figure.at) findings.workload(figure);
    }
  }
  for (Finding& finding : result.findings) {
    if (finding.kind != "limiter" && finding.kind != "boost") finding.weight = Weight::warning;
  }
  if (!result.cards.empty()) result.findings.insert(result.findings.begin(), probe_verdict(result));
}

}  // namespace hostpace::probe
