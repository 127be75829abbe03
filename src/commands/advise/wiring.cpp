// What lies between the CPUs and the cards: NUMA nodes and PCIe links.

#include <algorithm>

#include "commands/advise/evidence.hpp"
#include "findings/cause.hpp"
#include "findings/fixes.hpp"

namespace hostpace {
namespace {

// Copies on a sound link get 75 to 85% of its line rate.
constexpr double least_sound_share = 0.5;
// Cards that each have their own link still lose a little to one another, and to their waits.
constexpr double least_share_together = 0.75;

constexpr const char* probe_fix = "hostpace probe";

std::string and_others(std::size_t count) { return count > 1 ? fmt::format(" (and {} more)", count - 1) : ""; }

std::optional<Advice> only_remote_cpus(const Evidence& evidence) {
  const auto remote = filtered(evidence.cards(), [&](const SeenCard& card) {
    return !card.gpu.cpus.empty() && intersection(card.gpu.cpus, evidence.seen.allowed).empty();
  });
  if (remote.empty()) return std::nullopt;
  const Gpu& gpu = remote.front().gpu;
  return Advice{with_fix(
      {"remote",
       fmt::format("The GPU at {}{} is driven from another NUMA node: its CPUs are {}, and only {} may be "
                   "used. What that costs cannot be measured from here.",
                   *gpu.bus_id, and_others(remote.size()), cpu_list(gpu.cpus), cpu_list(evidence.seen.allowed))},
      locality_fix(evidence.seen, gpu.cpus))};
}

std::optional<Advice> near_against_far(const Evidence& evidence) {
  const CellGroup cells = evidence.sweep(survey::placement);
  if (cells.size() < 2) return std::nullopt;
  const CellResult& near = *cells[0];
  const CellResult& far = *cells[1];
  const Gpu& gpu = evidence.seen.cards.front().gpu;
  const std::string text =
      fmt::format("Running on another NUMA node than the GPU at {}, as a program here may, gives {}.", *gpu.bus_id,
                  speed_change(near, far));
  if (!clearly_faster(near, far)) return Advice{finding_on(far, "placement", text)};
  Fix fix = locality_fix(evidence.seen, gpu.cpus);
  if (evidence.seen.cards.size() > 1) fix.note = "`hostpace topology` has a line for each GPU.";
  return Advice{with_fix(finding_on(far, "remote", text), fix),
                near[Metric::gpu_busy].value - far[Metric::gpu_busy].value};
}

struct LoadedLink {
  const SeenCard* card;
  Link link;
};

/// Empty unless every card gave one. The slowest first.
std::vector<LoadedLink> loaded_links(const CellResult& cell, std::span<const SeenCard> cards) {
  const auto read = cell.read_back.find("links");
  std::vector<LoadedLink> links;
  if (read == cell.read_back.end() || read->second.size() != cards.size()) return links;
  for (const SeenCard& card : cards) links.push_back({&card, parse_link(read->second[links.size()])});
  std::ranges::stable_sort(links, {}, [](const LoadedLink& each) { return line_gbps(each.link); });
  return links;
}

}  // namespace

std::vector<Advice> placement_advice(const Evidence& evidence) {
  std::vector<Advice> advice;
  for (const auto& found : {only_remote_cpus(evidence), near_against_far(evidence)}) {
    if (found) advice.push_back(*found);
  }
  return advice;
}

std::vector<Advice> link_advice(const Evidence& evidence) {
  const CellGroup cells = evidence.sweep(survey::link);
  if (cells.empty()) return {};
  // Another program's copies and kernels would pass for a fault of the link.
  const bool had_cards = evidence.contested_card() == nullptr;
  const CellResult& cell = *cells.front();
  const double alone = cell[Metric::copy_gbps].value;
  const double together = cell[Metric::copied_gbps].value / cell.config.gpus;
  const double slowest = cell.config.gpus == 1 ? alone
                                               : cell[Metric::slowest_steps_per_s].value *
                                                     static_cast<double>(cell.config.upload.count) / 1e9;

  std::vector<Advice> advice;
  const double copying = idle_time_of(evidence.usual, evidence.seen.quota).copies;
  const auto add = [&](const char* kind, double share_of_rate, const std::string& text, std::string fix) {
    const char* relevance = evidence.usual.config.has_copies() ? "" : " It matters only to steps that copy.";
    advice.push_back({finding_on(cell, kind, text + relevance, std::move(fix)), copying * (1 - share_of_rate)});
  };

  const auto links = loaded_links(cell, evidence.cards());
  std::vector<LoadedLink> narrow;
  double mean_line_gbps = 0;
  for (const LoadedLink& each : links) {
    mean_line_gbps += line_gbps(each.link) / static_cast<double>(links.size());
    // A virtual machine may give a label that its copies outrun.
    if (each.card->best_link && line_gbps(each.link) < line_gbps(*each.card->best_link) &&
        slowest < line_gbps(each.link))
      narrow.push_back(each);
  }
  if (!narrow.empty()) {
    const auto& [card, link] = narrow.front();
    add("narrow-link", line_gbps(link) / line_gbps(*card->best_link),
        fmt::format("The link of the GPU at {}{} stays at {} under load, though it can do {}; the slowest card "
                    "uploads {} GB/s. Check how many lanes its slot has, what shares them, and its riser.",
                    *card->gpu.bus_id, and_others(narrow.size()), to_text(link), to_text(*card->best_link),
                    rounded(slowest)),
        fmt::format("sudo lspci -vv -PP -s {} | grep -E 'LnkCap:|LnkSta:'", *card->gpu.bus_id));
  } else if (had_cards && alone < mean_line_gbps * least_sound_share) {
    add("slow-link", alone / mean_line_gbps,
        fmt::format("Uploads get {} GB/s, under half of what the links' labels promise; a link above them may be "
                    "narrower.",
                    rounded(alone)),
        probe_fix);
  }
  // Workers that lack a CPU copy less for that reason alone.
  const bool had_cpus = cell.config.wait == WaitMode::spin && cell[Metric::cpu_cores].value > cell.config.gpus * 0.9;
  if (cell.config.gpus > 1 && had_cards && had_cpus && together < alone * least_share_together) {
    add("crowded-link", together / alone,
        fmt::format("Uploads fall from {} to {} GB/s for each card when all copy at once: they share a link or the "
                    "host's memory.",
                    rounded(alone), rounded(together)),
        "hostpace topology");
  }
  return advice;
}

}  // namespace hostpace
