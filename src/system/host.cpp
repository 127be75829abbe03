#include "system/host.hpp"

#include <sys/utsname.h>

#include "input/error.hpp"
#include "input/ranges.hpp"
#include "system/descriptor.hpp"

namespace hostpace {

HwlocTopology new_hwloc_topology() {
  hwloc_topology_t created = nullptr;
  checked(hwloc_topology_init(&created), "start hwloc");
  HwlocTopology topology{created, &hwloc_topology_destroy};
  hwloc_topology_set_io_types_filter(created, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  // Plug-ins are slow to load, some start a GPU's driver, and "pci" leaks. hwloc finds the devices in /sys without
  // them.
  for (const char* component : {"pci", "gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"}) {
    hwloc_topology_set_components(created, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, component);
  }
  return topology;
}

std::vector<Cpu> cpus_in(hwloc_topology_t topology) {
  std::vector<Cpu> cpus;
  for (hwloc_obj_t pu = nullptr; (pu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, pu)) != nullptr;) {
    const hwloc_obj* core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, pu);
    cpus.push_back({static_cast<int>(pu->os_index), static_cast<int>((core != nullptr ? core : pu)->logical_index)});
  }
  return cpus;
}

Host::Host() : topology_(new_hwloc_topology()) {
  // Inside a cpuset, a card's own CPUs may all be forbidden ones.
  hwloc_topology_set_flags(topology_.get(), HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  checked(hwloc_topology_load(topology_.get()), "read this machine's topology");
  if (hwloc_topology_is_thissystem(topology_.get()) == 0) {
    throw InputError(
        "hwloc describes another machine, so threads cannot be pinned; unset HWLOC_XMLFILE and HWLOC_SYNTHETIC");
  }
  const CpuSet permitted = affinity_of(0);
  cpus_ = filtered(cpus_in(topology_.get()), [&](const Cpu& cpu) { return permitted.contains(cpu.number); });
}

CpuSet Host::allowed() const { return mapped<std::set>(cpus_, &Cpu::number); }

CpuSet Host::near(const std::string& bus_id) const {
  hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology_.get(), bus_id.c_str());
  return device != nullptr ? to_cpu_set(hwloc_get_non_io_ancestor_obj(topology_.get(), device)->cpuset) : CpuSet{};
}

std::string Host::cpu_model() const {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PACKAGE, 0);
  const char* model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  return model != nullptr ? model : "unknown CPU";
}

CpuSet Host::pin_thread(const CpuSet& cpus) const {
  checked(hwloc_set_cpubind(topology_.get(), to_bitmap(cpus).get(), HWLOC_CPUBIND_THREAD),
          "pin a thread to CPUs " + cpu_list(cpus));
  CpuSet got = affinity_of(0);
  if (got != cpus) throw std::runtime_error(fmt::format("asked for CPUs {} and got {}", cpu_list(cpus), cpu_list(got)));
  return got;
}

void Host::pin_process(const CpuSet& cpus) const {
  // hwloc gives up if threads keep ending while it walks over them.
  constexpr int tries = 5;
  int result = -1;
  for (int attempt = 0; attempt < tries && result < 0; ++attempt) {
    result = hwloc_set_cpubind(topology_.get(), to_bitmap(cpus).get(), HWLOC_CPUBIND_PROCESS);
  }
  checked(result, "pin this process to CPUs " + cpu_list(cpus));
}

std::string Host::nodes_of(std::span<const std::byte> memory) const {
  const Bitmap nodes = to_bitmap({});
  hwloc_get_area_memlocation(topology_.get(), memory.data(), memory.size(), nodes.get(), HWLOC_MEMBIND_BYNODESET);
  return cpu_list(to_cpu_set(nodes.get()));
}

ProcessPin::~ProcessPin() {
  try {
    host_.pin_process(host_.allowed());
  } catch (const std::exception& error) {
    fmt::print(stderr, "hostpace: {}\n", error.what());
  }
}

std::string kernel_release() {
  utsname names{};
  uname(&names);
  return fmt::format("{} {}", names.sysname, names.release);
}

}  // namespace hostpace
