#include "results/probe_result.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hostpace::probe {

const Figure* CardResult::find(std::string_view figure, std::optional<std::uint64_t> at) const {
  const auto found =
      std::ranges::find_if(figures, [&](const Figure& each) { return each.name == figure && each.at == at; });
  return found == figures.end() ? nullptr : &*found;
}

// Memory's ceiling is the better of the kernels that both read and write, as every workload does.
std::optional<double> CardResult::ceiling(Resource resource) const {
  constexpr double giga = 1e9;
  const bool is_memory = resource == Resource::memory;
  std::optional<double> best;
  for (const std::string& figure :
       is_memory ? std::vector<std::string>{"copy", "triad"} : std::vector{name_of(resource)}) {
    if (const Figure* found = find(figure)) best = std::max(best.value_or(0), found->estimate.value * giga);
  }
  return best;
}

std::optional<Roofline> place_on_roofline(const CardResult& card, const Demand& demand, Seconds taken) {
  const auto rate = card.ceiling(demand.arithmetic);
  const auto bandwidth = card.ceiling(Resource::memory);
  if (!rate || !bandwidth) return std::nullopt;
  const Seconds computing{demand.operations / *rate};
  const Seconds moving{demand.bytes / *bandwidth};
  return Roofline{moving > computing ? Resource::memory : demand.arithmetic, demand.operations / demand.bytes,
                  std::max(computing, moving) / taken};
}

std::string stream_name(int arithmetic) { return fmt::format("stream-fp64 x{}", arithmetic); }

std::set<Part> parts_named(const std::vector<std::string>& names) {
  auto parts = mapped<std::set>(names.empty() ? names_of<Part> : names,
                                [](const std::string& name) { return parse_name<Part>("part", name); });
  if (std::ranges::any_of(parts, is_workload)) parts.insert({Part::memory, Part::arithmetic});
  return parts;
}

std::set<std::uint32_t> swept_blocks(std::uint32_t multiprocessors, std::uint32_t wave) {
  constexpr std::uint32_t most = 4097;
  std::set<std::uint32_t> blocks{most};
  for (std::uint32_t count = 1; count < most; count *= 2) blocks.insert(count);
  for (const std::uint32_t full : {multiprocessors, wave, 2 * wave}) {
    if (full < most) blocks.insert({full, full + 1});
  }
  return blocks;
}

}  // namespace hostpace::probe
