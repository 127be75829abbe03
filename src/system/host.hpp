// This machine's CPUs, as hwloc sees them, and pinning to them.
#pragma once

#include <hwloc.h>

#include <boost/core/noncopyable.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "system/cpu_set.hpp"

namespace hostpace {

using HwlocTopology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

/// Not loaded yet. It will keep PCI devices, and leave GPU runtimes and X displays alone.
HwlocTopology new_hwloc_topology();

struct Cpu {
  int number;
  int core;  ///< The same for SMT siblings.
};

/// All of them, in hwloc's order.
std::vector<Cpu> cpus_in(hwloc_topology_t topology);

class Host {
 public:
  /// Throws if hwloc describes another machine (HWLOC_XMLFILE), where pinning would succeed and do nothing.
  Host();

  /// The CPUs that this process may use, in hwloc's order.
  [[nodiscard]] const std::vector<Cpu>& cpus() const { return cpus_; }
  [[nodiscard]] CpuSet allowed() const;
  /// The CPUs local to a PCI device, allowed or not. Empty when the device is unknown.
  [[nodiscard]] CpuSet near(const std::string& bus_id) const;
  [[nodiscard]] std::string cpu_model() const;

  /// Pins the calling thread, and returns what the kernel then reports. Throws if that differs.
  CpuSet pin_thread(const CpuSet& cpus) const;
  /// Pins every thread of this process.
  void pin_process(const CpuSet& cpus) const;
  /// The NUMA nodes that hold this memory, as a list; empty when the kernel will not say.
  [[nodiscard]] std::string nodes_of(std::span<const std::byte> memory) const;

 private:
  HwlocTopology topology_;
  std::vector<Cpu> cpus_;
};

/// Keeps every thread of the process, CUDA's own too, on `cpus` while it lives.
class ProcessPin : boost::noncopyable {
 public:
  ProcessPin(const Host& host, const CpuSet& cpus) : host_(host) { host.pin_process(cpus); }
  ~ProcessPin();

 private:
  const Host& host_;
};

/// "Linux 6.8.0": the scheduler differs between releases.
std::string kernel_release();

/// How fast one thread of this CPU is, for scaling a saved step's host work to another.
/// In the points of the CPU catalogue. It takes under a tenth of a second, and other programs hardly change it.
double measured_cpu_speed();

}  // namespace hostpace
