#include "system/nvml.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <set>
#include <span>
#include <utility>

#include "input/words.hpp"

namespace hostpace {
namespace {

// NVML's header is not in every toolkit, and not needed without one, so its types are declared here.
struct NvmlPciInfo {
  std::array<char, 16> legacy_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> id;
};
struct NvmlUtilisation {
  unsigned gpu_percent, memory_percent;
};
struct NvmlProcess {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};
struct NvmlSample {
  unsigned long long microseconds;
  alignas(8) unsigned value;
};
struct NvmlProcessSample {
  unsigned pid;
  unsigned long long microseconds;
  unsigned kernel_percent, memory_percent, encoder_percent, decoder_percent;
};
struct NvmlField {
  unsigned id, scope;
  long long timestamp, latency;
  int type, status;
  alignas(8) unsigned value;  ///< The first member of a union that the fields used here fill.
};
constexpr unsigned nvml_instant_power = 186;
constexpr int nvml_unsigned_type = 1;
constexpr int nvml_use_samples = 1;
constexpr int nvml_sm_clock = 1;
constexpr int nvml_memory_clock = 2;

void* nvml_library() {
  static void* const library = [] {
    void* opened = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    const auto start = reinterpret_cast<int (*)()>(opened != nullptr ? dlsym(opened, "nvmlInit_v2") : nullptr);
    return start != nullptr && start() == 0 ? opened : nullptr;
  }();
  return library;
}

template <class... Arguments>
bool nvml_get(const std::string& what, Arguments... arguments) {
  void* symbol = nvml_library() != nullptr ? dlsym(nvml_library(), ("nvmlDeviceGet" + what).c_str()) : nullptr;
  return symbol != nullptr && reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...) == 0;
}

/// For the functions whose last argument receives the answer.
template <class Answer, class... Arguments>
std::optional<Answer> nvml_read(const std::string& what, Arguments... arguments) {
  Answer answer{};
  return nvml_get(what, arguments..., &answer) ? std::optional{answer} : std::nullopt;
}

template <class Count>
std::optional<double> from_thousandths(std::optional<Count> count) {
  return count ? std::optional{static_cast<double>(*count) / 1000} : std::nullopt;
}

std::optional<Link> read_link(void* handle, const std::string& which) {
  const auto generation = nvml_read<unsigned>(which + "PcieLinkGeneration", handle);
  const auto lanes = nvml_read<unsigned>(which + "PcieLinkWidth", handle);
  if (!generation || !lanes || *generation == 0 || *generation > unsigned{highest_generation} || *lanes == 0)
    return std::nullopt;
  return Link{static_cast<int>(*generation), static_cast<int>(*lanes)};
}

/// The clock of NVML's samples.
Duration time_of_day() { return std::chrono::system_clock::now().time_since_epoch(); }

}  // namespace

std::optional<double> mean_use(const UseSamples& samples, Seconds from, Seconds to) {
  Seconds covered{};
  Seconds used{};
  Seconds begin = Seconds::max();
  for (const auto& [end, share] : samples) {
    const Seconds part = std::max<Seconds>(std::min<Seconds>(end, to) - std::max(std::exchange(begin, end), from), 0s);
    covered += part;
    used += part * share;
  }
  return covered > 0s ? std::optional{used / covered} : std::nullopt;
}

std::optional<NvmlCard> NvmlCard::find(const std::string& bus_id) {
  const auto handle = nvml_read<void*>("HandleByPciBusId_v2", bus_id.c_str());
  return handle ? std::optional{NvmlCard{*handle}} : std::nullopt;
}

std::vector<NvmlCard> NvmlCard::all() {
  std::vector<NvmlCard> cards;
  const unsigned count = nvml_read<unsigned>("Count_v2").value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    if (const auto handle = nvml_read<void*>("HandleByIndex_v2", index)) cards.push_back(NvmlCard{*handle});
  }
  return cards;
}

std::optional<std::string> NvmlCard::bus_id() const {
  const auto pci = nvml_read<NvmlPciInfo>("PciInfo_v3", handle_);
  return pci ? std::optional{fmt::format("{:04x}:{:02x}:{:02x}.0", pci->domain, pci->bus, pci->device)} : std::nullopt;
}

std::optional<std::string> NvmlCard::name() const {
  std::array<char, 96> text{};
  return nvml_get("Name", handle_, text.data(), unsigned{text.size()}) ? std::optional<std::string>{text.data()}
                                                                       : std::nullopt;
}

std::optional<Link> NvmlCard::current_link() const { return read_link(handle_, "Curr"); }
std::optional<Link> NvmlCard::best_link() const { return read_link(handle_, "Max"); }

std::optional<double> NvmlCard::joules() const {
  return from_thousandths(nvml_read<unsigned long long>("TotalEnergyConsumption", handle_));
}
std::optional<double> NvmlCard::watts() const { return from_thousandths(nvml_read<unsigned>("PowerUsage", handle_)); }
std::optional<double> NvmlCard::watts_now() const {
  NvmlField field{.id = nvml_instant_power};
  const bool known =
      nvml_get("FieldValues", handle_, 1, &field) && field.status == 0 && field.type == nvml_unsigned_type;
  return from_thousandths(known ? std::optional{field.value} : std::nullopt);
}
std::optional<double> NvmlCard::watts_limit() const {
  return from_thousandths(nvml_read<unsigned>("EnforcedPowerLimit", handle_));
}

std::optional<unsigned> NvmlCard::sm_mhz() const { return nvml_read<unsigned>("ClockInfo", handle_, nvml_sm_clock); }
std::optional<unsigned> NvmlCard::memory_mhz() const {
  return nvml_read<unsigned>("ClockInfo", handle_, nvml_memory_clock);
}
std::optional<unsigned> NvmlCard::performance_state() const { return nvml_read<unsigned>("PerformanceState", handle_); }

std::optional<std::uint64_t> NvmlCard::clock_reasons() const {
  // Renamed in CUDA 12.2.
  const auto reasons = nvml_read<std::uint64_t>("CurrentClocksEventReasons", handle_);
  return reasons ? reasons : nvml_read<std::uint64_t>("CurrentClocksThrottleReasons", handle_);
}

std::optional<double> NvmlCard::utilisation() const {
  const auto rates = nvml_read<NvmlUtilisation>("UtilizationRates", handle_);
  return rates ? std::optional{rates->gpu_percent / 100.0} : std::nullopt;
}

UseSamples NvmlCard::recent_use() const {
  std::array<NvmlSample, 512> samples{};
  unsigned count = samples.size();
  int type = 0;
  if (!nvml_get("Samples", handle_, nvml_use_samples, 0ULL, &type, &count, samples.data())) return {};
  const Duration offset = std::chrono::steady_clock::now().time_since_epoch() - time_of_day();
  UseSamples use;
  for (const NvmlSample& sample : std::span{samples}.first(count))
    use[std::chrono::microseconds{sample.microseconds} + offset] = sample.value / 100.0;
  return use;
}

std::optional<int> NvmlCard::busy_processes(Seconds lately) const {
  std::array<NvmlProcessSample, 256> samples{};
  unsigned count = samples.size();
  const auto since = static_cast<unsigned long long>(Microseconds{time_of_day() - lately}.count());
  if (!nvml_get("ProcessUtilization", handle_, samples.data(), &count, since)) return std::nullopt;
  std::set<unsigned> busy;
  for (const NvmlProcessSample& sample : std::span{samples}.first(count)) {
    if (sample.kernel_percent > 0) busy.insert(sample.pid);
  }
  return busy.size();
}

std::optional<std::vector<unsigned>> NvmlCard::compute_processes() const {
  std::array<NvmlProcess, 256> processes{};
  unsigned count = processes.size();
  // The entries of _v3 have another size on drivers 535.43 to 535.86.
  if (!nvml_get("ComputeRunningProcesses_v2", handle_, &count, processes.data())) return std::nullopt;
  return mapped(std::span{processes}.first(count), &NvmlProcess::pid);
}

std::optional<Link> with_all_lanes(std::optional<Link> in_slot, const SystemFiles& files, const std::string& bus_id) {
  const auto lanes = files.number("/sys/bus/pci/devices/" + bus_id + "/max_link_width").value_or(0);
  // The kernel gives 0, 63 or 255 for a width that it does not know.
  if (in_slot && lanes <= most_lanes && std::has_single_bit(static_cast<std::uint64_t>(lanes)))
    in_slot->lanes = std::max(in_slot->lanes, static_cast<int>(lanes));
  return in_slot;
}

}  // namespace hostpace
