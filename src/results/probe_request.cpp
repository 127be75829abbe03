#include "results/probe_request.hpp"

#include <algorithm>

namespace hostpace::probe {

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
