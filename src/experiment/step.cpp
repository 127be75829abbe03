#include "experiment/step.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hostpace {
namespace {

// The driver stops a thread that has this many launches queued.
constexpr int launch_queue = 1024;
// A trial waits at both its ends for the work that is queued, so there must be little of it. This much lasts through a
// few of the scheduler's turns.
constexpr Duration most_work_ahead = 16ms;
// A wait with fewer kernels would miss one.
constexpr int least_kernels_to_spare = 10;

/// For each wait. With shares, an early one may have none, as when it is only for an upload. Any other is for a small
/// copy, and gets one kernel in its place if the step has many.
std::vector<int> kernels_by_wait(const Config& config) {
  std::vector<int> kernels(std::max(config.waits, 1));
  const std::size_t shared = std::min(config.wait_shares.size(), kernels.size() - 1);
  int left = config.depth;
  for (std::size_t back = 1; back <= shared; ++back) {
    const auto wanted =
        static_cast<int>(std::lround(config.wait_shares[config.wait_shares.size() - back] * config.depth));
    left -= kernels[kernels.size() - back] = std::min(wanted, left);
  }
  const auto even = static_cast<int>(kernels.size() - shared);
  for (int part = 0; part < even; ++part) kernels[part] = even_part(left, even, part);
  int& most = *std::ranges::max_element(kernels);
  for (int part = config.upload > Bytes{} ? 1 : 0; part < even; ++part) {
    if (kernels[part] > 0 || most < least_kernels_to_spare) continue;
    --most;
    ++kernels[part];
  }
  return kernels;
}

bool fetches(const Config& config) {
  return config.download > Bytes{} && config.host_memory == HostMemory::pageable && !config.overlap;
}

/// An exchange follows the kernels that make its data. Overlapped, it runs beside those that make the next one's.
void add_launches(std::vector<Operation>& step, const Config& config, Duration work, int kernels, int exchanges) {
  for (int piece = 0; piece < std::max(exchanges, 1); ++piece) {
    if (exchanges > 0 && config.overlap) step.push_back({Operation::Kind::exchange});
    if (const int count = even_part(kernels, std::max(exchanges, 1), piece); count > 0)
      step.push_back({Operation::Kind::launch, config.graphs ? std::exchange(work, {}) : work, count});
    if (exchanges > 0 && !config.overlap) step.push_back({Operation::Kind::exchange});
  }
}

/// The two threads take turns, each with an even part of the kernels. A lone exchange stays where it would be.
void add_passes(std::vector<Operation>& step, const Config& config, Duration work, int kernels, int exchanges,
                int passes) {
  if (passes == 0) return add_launches(step, config, work, kernels, exchanges);
  const int turns = 2 * passes;
  for (int turn = 0; turn < turns; ++turn) {
    add_launches(step, config, work, even_part(kernels, turns, turn),
                 even_part(exchanges, turns, config.overlap ? turn : turns - 1 - turn));
    step.push_back({Operation::Kind::hand_over});
  }
}

/// Those that lie mostly within the step's first `kernels`.
int passes_within(const Config& config, int kernels) {
  return config.has_second_thread()
             ? static_cast<int>(std::lround(1.0 * config.backward_passes * kernels / config.depth))
             : 0;
}

}  // namespace

std::vector<Operation> operations_of(const Config& config) {
  using Kind = Operation::Kind;
  std::vector<Operation> step;
  const auto add_if = [&](bool wanted, Kind kind) {
    if (wanted) step.push_back({kind});
  };
  const Duration host = config.slowed(config.host_work);
  const Duration launching = config.slowed(config.launch_work);
  const Duration hidden = config.slowed(config.hidden_work);
  const bool uploads = config.upload > Bytes{};
  const bool downloads = config.download > Bytes{} && !fetches(config);
  // A pageable copy holds the thread, so it can overlap only kernels that are queued already.
  const bool pageable = config.host_memory == HostMemory::pageable;
  const bool uploads_last = config.overlap && pageable;
  const bool downloads_first = config.overlap && !pageable;

  add_if(config.loader_work + config.loader_wait > Duration{}, Kind::take_batch);
  const std::vector<int> kernels = kernels_by_wait(config);
  const auto parts = static_cast<int>(kernels.size());
  for (int part = 0, launched = 0; part < parts; launched += kernels[part++]) {
    const bool first = part == 0;
    const bool last = part == parts - 1;
    if (config.host_work > Duration{}) step.push_back({Kind::host_work, host / parts});
    add_if(first && uploads && !uploads_last, Kind::upload);
    add_if(first && downloads && downloads_first, Kind::download);
    add_passes(step, config, launching, kernels[part],
               config.has_exchanges() ? even_part(config.exchanges, parts, part) : 0,
               passes_within(config, launched + kernels[part]) - passes_within(config, launched));
    add_if(last && uploads && uploads_last, Kind::upload);
    add_if(last && downloads && !downloads_first, Kind::download);
    add_if(last && config.overlap, Kind::join);
    if (hidden > Duration{}) step.push_back({Kind::hidden_work, hidden * kernels[part] / config.depth});
    step.push_back({last && fetches(config) ? Kind::fetch : Kind::wait});
  }
  return step;
}

int steps_ahead(const Config& config) {
  if (config.waits > 0 || fetches(config)) return 0;
  const Duration on_card = std::max({config.kernel, config.other_kernel, 1ns}) * config.depth;
  const Duration::rep in_queue = config.graphs ? launch_queue : launch_queue / config.depth;
  return static_cast<int>(std::max<Duration::rep>(std::min(in_queue, most_work_ahead / on_card), 1));
}

RingCopies ring_copies(const Config& config) {
  const auto gpus = static_cast<std::uint64_t>(config.gpus);
  return {2 * (config.gpus - 1), {(config.all_reduce.count + gpus - 1) / gpus}};
}

}  // namespace hostpace
