#include "commands/advise/surroundings.hpp"

#include <algorithm>
#include <thread>

#include "gpu/burn.hpp"
#include "input/words.hpp"
#include "system/cpu_time.hpp"
#include "system/nvml.hpp"

namespace hostpace {
namespace {

constexpr double least_others_use = 0.1;
// The longest that NVML takes to renew its figure of use.
constexpr Duration use_period = 1s;

// From sysfs, as hwloc forgets the CPUs that a container forbids, and so the very case of a card with none allowed.
SeenCard see_card(const SystemFiles& files, const std::string& bus_id) {
  const auto device = std::filesystem::path{"/sys/bus/pci/devices"} / bus_id;
  SeenCard card{.gpu = {.bus_id = bus_id}};
  if (const std::string local = trimmed(files.read(device / "local_cpulist")); !local.empty())
    card.gpu.cpus = parse_cpu_list(local);
  if (const auto node = files.number(device / "numa_node"); node >= 0) card.gpu.numa_node = static_cast<int>(*node);
  if (const auto telemetry = NvmlCard::find(bus_id)) {
    card.best_link = with_all_lanes(telemetry->best_link(), files, bus_id);
    if (const auto use = telemetry->utilisation(); use >= least_others_use) card.others_use = use;
  }
  return card;
}

bool cpus_are_busy(const SystemFiles& files, const CpuSet& cpus) {
  constexpr Duration glance = 100ms;
  constexpr double least_idle_share = 0.7;
  const auto before = idle_time(files, cpus);
  if (!before) return false;
  const auto start = Clock::now();
  std::this_thread::sleep_for(glance);
  const auto after = idle_time(files, cpus);
  return after && *after - *before < (Clock::now() - start) * cpus.size() * least_idle_share;
}

}  // namespace

Surroundings inspect(const SystemFiles& files, CpuSet allowed, std::span<const Card> cards) {
  Surroundings seen{allotment_of(files)};
  seen.allowed = std::move(allowed);
  const auto see_cards = [&] {
    seen.cards = mapped(cards, [&](const Card& card) { return see_card(files, card.bus_id); });
  };
  see_cards();
  // The use may be that of a program which has just ended.
  if (std::ranges::any_of(seen.cards, [](const SeenCard& card) { return card.others_use.has_value(); })) {
    std::this_thread::sleep_for(use_period);
    see_cards();
  }
  seen.has_neighbours = cpus_are_busy(files, seen.allowed);
  return seen;
}

}  // namespace hostpace
