// A card's telemetry, from NVML, which is loaded when first needed. It changes no setting.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiment/link.hpp"
#include "system/system_files.hpp"

namespace hostpace {

/// The share of time in which a kernel ran, since the sample before. Times are the monotonic clock's.
using UseSamples = std::map<Duration, double>;
/// Over as much of that time as they cover; unset if that is none.
std::optional<double> mean_use(const UseSamples& samples, Seconds from, Seconds to);

/// Each reading is unset where the card, the driver or the user's rights do not give it.
class NvmlCard {
 public:
  /// NVML numbers cards differently from CUDA, so they are matched by PCI bus id. Unset without NVML.
  static std::optional<NvmlCard> find(const std::string& bus_id);
  static std::vector<NvmlCard> all();

  /// As sysfs and hwloc write it: "0000:3b:00.0".
  [[nodiscard]] std::optional<std::string> bus_id() const;
  [[nodiscard]] std::optional<std::string> name() const;

  /// An idle link drops to a low generation, so read this under load.
  [[nodiscard]] std::optional<Link> current_link() const;
  /// The best that the card and its slot can do together.
  [[nodiscard]] std::optional<Link> best_link() const;

  /// Since the driver was loaded. It moves in steps, up to 100 ms apart.
  [[nodiscard]] std::optional<double> joules() const;
  /// Averaged over up to a second.
  [[nodiscard]] std::optional<double> watts() const;
  /// The latest sample, up to 100 ms old.
  [[nodiscard]] std::optional<double> watts_now() const;
  [[nodiscard]] std::optional<double> watts_limit() const;
  [[nodiscard]] std::optional<unsigned> sm_mhz() const;
  [[nodiscard]] std::optional<unsigned> memory_mhz() const;
  [[nodiscard]] std::optional<unsigned> performance_state() const;
  /// NVML's bit mask of what holds the clocks down.
  [[nodiscard]] std::optional<std::uint64_t> clock_reasons() const;
  /// The share of a recent moment in which a kernel ran. On an H200 that is 100 ms in every 200.
  [[nodiscard]] std::optional<double> utilisation() const;
  /// These leave no gaps. An H200 has one for each 200 ms of the last 14 s.
  [[nodiscard]] UseSamples recent_use() const;
  /// How many processes have run kernels lately.
  [[nodiscard]] std::optional<int> busy_processes(Seconds lately) const;
  /// The processes that have a compute context on it, by their ids outside any container.
  [[nodiscard]] std::optional<std::vector<unsigned>> compute_processes() const;

 private:
  explicit NvmlCard(void* handle) : handle_(handle) {}
  void* handle_;
};

/// `in_slot` with all the lanes that the card itself has. NVML gives the best that card and slot can do together,
/// which hides an x16 card in an x8 slot.
std::optional<Link> with_all_lanes(std::optional<Link> in_slot, const SystemFiles& files, const std::string& bus_id);

}  // namespace hostpace
