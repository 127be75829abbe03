#include <algorithm>

#include "input/error.hpp"
#include "input/ranges.hpp"
#include "topology/reports.hpp"

namespace hostpace {
namespace {

std::string first_value(PastedLines lines, std::string_view key) {
  for (const PastedLine& line : lines) {
    if (std::string value = value_after(line, key); !value.empty()) return value;
  }
  return "";
}

/// Unset where lscpu prints a dash, as it does on some Arm machines.
template <class Parse>
auto lscpu_value(PastedLines lines, std::string_view key, Parse parse) -> std::optional<decltype(parse(""))> {
  try {
    return parse(first_value(lines, key));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void add_lscpu(Topology& topology, PastedLines all_lines) {
  const auto lines =
      filtered(all_lines, [](const PastedLine& line) { return line.has("(s)") || line.has("Model name"); });
  const auto count = [&](std::string_view key) {
    return lscpu_value(lines, key, [](const auto& text) { return static_cast<int>(parse_count(text, 1, most_cpus)); });
  };
  if (topology.cpu.empty()) topology.cpu = first_value(lines, "Model name");
  const auto online = lscpu_value(lines, "On-line CPU(s) list", parse_cpu_list);
  if (topology.pus || !online) return;
  // A paste may quote another machine's lscpu.
  if (!std::ranges::all_of(topology.gpus, [&](const Gpu& gpu) { return std::ranges::includes(*online, gpu.cpus); }))
    return;
  topology.pus = static_cast<int>(online->size());
  topology.packages = count("Socket(s)");
  topology.numa_nodes = count("NUMA node(s)");
  if (const auto each = count("Core(s) per socket"); each && topology.packages)
    topology.cores = std::min(*each * *topology.packages, *topology.pus);
  const auto unknown = [](const Gpu& gpu) { return gpu.cpus.empty(); };
  if (topology.numa_nodes != 1 || std::ranges::none_of(topology.gpus, unknown)) return;
  topology.notes.emplace_back("`lscpu` shows one NUMA node, so all its CPUs are taken to be local to every GPU.");
  for (Gpu& gpu : topology.gpus) {
    if (unknown(gpu)) gpu.cpus = *online;
  }
}

}  // namespace hostpace
