
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "commands/probe/cuda/station.hpp"
#include "commands/probe/probe.hpp"
#include "input/error.hpp"
#include "system/nvml.hpp"

namespace hostpace::probe {
namespace {

std::vector<cuda::Device> chosen_devices(const std::set<int>& ordinals) {
  std::vector<cuda::Device> visible = cuda::visible_devices();
  if (ordinals.empty()) return visible;
  std::vector<cuda::Device> chosen;
  for (const int ordinal : ordinals) {
    if (ordinal >= std::ssize(visible))
      throw InputError("--device: there is no card {}; CUDA sees {}, numbered from 0", ordinal, visible.size());
    chosen.push_back(std::move(visible[ordinal]));
  }
  return chosen;
}

CardResult described(const cuda::Device& device) {
  CardResult card{
      .name = device.card().name,
      .bus_id = device.card().bus_id,
      .compute_capability = fmt::format("{}.{}", device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                        device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
      .multiprocessors = device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
  card.cache.count = device.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  // Clocks come in kHz, and memory moves data on both edges of its own.
  card.rated_mhz = device.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1e3;
  card.rated_gbps = device.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1e6 * 2 *
                    device.attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  HOSTPACE_CUDA_CALL(device, cuDeviceTotalMem, &card.memory.count, device.handle());
  if (const auto nvml = NvmlCard::find(card.bus_id)) {
    card.watts_limit = nvml->watts_limit();
    card.best_link = with_all_lanes(nvml->best_link(), {}, card.bus_id);
  }
  return card;
}

/// Call before this process has a context on the card: in a container it could not tell its own id from others.
std::optional<Finding> other_users(const CardResult& card) {
  constexpr double idle_utilisation = 0.05;
  const auto nvml = NvmlCard::find(card.bus_id);
  if (!nvml)
    return Finding{"no-telemetry", card.bus_id + ": NVML is missing, so clocks, power and other users are unknown."};
  const auto processes = std::ssize(nvml->compute_processes().value_or(std::vector<unsigned>{}));
  const double busy = nvml->utilisation().value_or(0);
  if (processes == 0 && busy <= idle_utilisation) return std::nullopt;
  return Finding{"other-users",
                 fmt::format("{} was {} busy just before the probe, and open in {}. Its figures may be low.",
                             card.bus_id, percent(busy), counted(processes, "other program")),
                 "nvidia-smi"};
}

void measure_part(Station& station, Part part, const Host& host) {
  station.device.bind();
  switch (part) {
    case Part::memory:
      return measure_memory(station);
    case Part::arithmetic:
      return measure_arithmetic(station);
    case Part::matrix:
      return measure_matrix(station);
    case Part::latency:
      return measure_latency(station);
    case Part::link:
      return measure_link(station, host);
    case Part::stream_fp64:
      return measure_stream(station);
    case Part::ntt:
      return measure_ntt(station);
    case Part::permutations:
      return measure_permutations(station);
  }
}

void attempt(ProbeResult& result, const std::string& what, const std::function<void()>& action) {
  const auto note = [&](const char* kind, const std::exception& error, const char* more = "") {
    result.findings.push_back({kind, fmt::format("{}: {}.{}", what, message_for(error), more)});
  };
  try {
    action();
  } catch (const Unavailable& error) {
    note("skipped", error);
  } catch (const cuda::WrongResult& error) {
    note("wrong-result", error, " Its figure is left out. Suspect an overclock or failing memory.");
    result.failed = true;
  } catch (const std::exception& error) {
    note("failed", error);
    result.failed = true;
  }
}

void measure_between(ProbeResult& result, const std::vector<Station*>& stations, const Host& host) {
  attempt(result, "all links together", [&] { measure_links_together(stations, host); });
  for (Station* from : stations) {
    for (Station* to : stations) {
      if (from == to) continue;
      attempt(result, from->result.bus_id + " to " + to->result.bus_id, [&] { measure_peer_link(*from, *to); });
    }
    std::ranges::stable_sort(from->result.figures, {}, &Figure::part);
  }
}

}  // namespace

ProbeResult probe_cards(const Request& request, const std::function<void(double)>& on_progress) {
  std::vector<cuda::Device> devices = chosen_devices(request.devices);
  const Host host;
  ProbeResult result{.driver = "CUDA " + cuda::driver_version(), .cards = mapped(devices, described)};

  std::deque<Station> stations;
  std::vector<Station*> opened;
  const auto steps = static_cast<double>(devices.size() * request.parts.size());
  double done = 0;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    CardResult& card = result.cards[index];
    if (const auto finding = other_users(card)) result.findings.push_back(*finding);
    attempt(result, card.bus_id, [&] {
      Station& station = *opened.emplace_back(&stations.emplace_back(devices[index], request, card));
      for (const Part part : request.parts) {
        attempt(result, name_of(part) + " on " + card.bus_id, [&] { measure_part(station, part, host); });
        on_progress(++done / steps);
      }
    });
  }
  if (opened.size() > 1 && request.parts.contains(Part::link)) measure_between(result, opened, host);
  add_findings(result);
  return result;
}

}  // namespace hostpace::probe
