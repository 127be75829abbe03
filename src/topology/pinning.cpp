#include "topology/pinning.hpp"

#include <fmt/ranges.h>

#include <map>

#include "input/words.hpp"

namespace hostpace {
namespace {

std::string choice_of(const Gpu& gpu) {
  if (gpu.listed_as) return fmt::format("CUDA_VISIBLE_DEVICES={} ", shell_word(*gpu.listed_as));
  return gpu.number ? fmt::format("CUDA_VISIBLE_DEVICES={} ", *gpu.number) : "";
}

}  // namespace

std::vector<CpuSet> worker_cpus(const Topology& topology) {
  std::vector<CpuSet> shares(topology.gpus.size());
  std::map<CpuSet, std::vector<std::size_t>> neighbours;
  for (std::size_t index = 0; index < shares.size(); ++index) {
    const Gpu& gpu = topology.gpus[index];
    if (gpu.listed_as == "") continue;
    if (topology.cpus.empty()) shares[index] = gpu.cpus;
    if (gpu.number || gpu.cuda_device) neighbours[gpu.cpus].push_back(index);
  }
  for (const auto& [local, gpus] : neighbours) {
    std::map<int, CpuSet> by_core;
    for (const Cpu& cpu : topology.cpus) {
      if (local.contains(cpu.number)) by_core[cpu.core].insert(cpu.number);
    }
    const auto cores = mapped(by_core, [](const auto& core) { return &core.second; });
    for (std::size_t turn = 0; turn < gpus.size() && !cores.empty(); ++turn) {
      const std::size_t first = turn * cores.size() / gpus.size();
      const std::size_t end = std::max(first + 1, (turn + 1) * cores.size() / gpus.size());
      for (std::size_t core = first; core < end; ++core)
        shares[gpus[turn]].insert(cores[core]->begin(), cores[core]->end());
    }
  }
  return shares;
}

void keep_to_device_list(Topology& topology, std::string_view list) {
  const auto entries = split(list, ',');
  for (Gpu& gpu : topology.gpus)
    gpu.listed_as = gpu.cuda_device && *gpu.cuda_device < std::ssize(entries) ? entries[*gpu.cuda_device] : "";
}

// With taskset, as Docker forbids numactl's memory policy, and new memory comes from a thread's own node anyway.
std::string pinning_lines(const Topology& topology) {
  const auto shares = worker_cpus(topology);
  std::vector<std::string> lines;
  bool by_number = false;
  for (std::size_t index = 0; index < shares.size(); ++index) {
    if (shares[index].empty()) continue;
    const Gpu& gpu = topology.gpus[index];
    lines.push_back(taskset_line(gpu, shares[index]) + " COMMAND");
    by_number |= gpu.number && !gpu.listed_as;
  }
  if (lines.empty()) return "";
  return fmt::format("{}{}{}", by_number ? "export CUDA_DEVICE_ORDER=PCI_BUS_ID\n" : "", fmt::join(lines, " &\n"),
                     lines.size() > 1 ? " &\nwait" : "");
}

std::string numactl_line(const Gpu& gpu, const CpuSet& cpus) {
  // Preferred, not bound: a full node then spills over, where a bound program would be killed.
  const std::string memory = gpu.numa_node ? fmt::format(" --preferred={}", *gpu.numa_node) : "";
  // Without --all, it refuses the CPUs outside its present affinity.
  return fmt::format("{}numactl --all --physcpubind={}{}", choice_of(gpu), cpu_list(cpus), memory);
}

std::string taskset_line(const Gpu& gpu, const CpuSet& cpus) {
  return fmt::format("{}taskset -c {}", choice_of(gpu), cpu_list(cpus));
}

}  // namespace hostpace
