#include "checkup/surroundings.hpp"

#include "input/words.hpp"
#include "machine/cgroup.hpp"
#include "machine/nvml.hpp"

namespace hostpace {
namespace {

// From sysfs, as hwloc forgets the CPUs that a container forbids, and so the very case of a card with none allowed.
SeenCard see_card(const SystemFiles& files, const std::string& bus_id) {
  const auto device = std::filesystem::path{"/sys/bus/pci/devices"} / bus_id;
  SeenCard card{.gpu = {.bus_id = bus_id}};
  if (const std::string local = trimmed(files.read(device / "local_cpulist")); !local.empty())
    card.gpu.cpus = parse_cpu_list(local);
  if (const auto node = files.number(device / "numa_node"); node >= 0) card.gpu.numa_node = static_cast<int>(*node);
  if (const auto telemetry = NvmlCard::find(bus_id)) card.best_link = telemetry->best_link();
  return card;
}

}  // namespace

int Surroundings::budget() const { return cpu_budget(static_cast<int>(allowed.size()), quota); }

Surroundings inspect(const SystemFiles& files, CpuSet allowed, std::span<const Card> cards) {
  Surroundings seen{std::move(allowed), quota_in_force(files, cpu_cgroups(files)), launcher_of(files)};
  for (const Card& card : cards) seen.cards.push_back(see_card(files, card.bus_id));
  return seen;
}

}  // namespace hostpace
