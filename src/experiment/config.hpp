// One value of every axis: what a cell is to do.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "experiment/link.hpp"
#include "input/named.hpp"
#include "input/units.hpp"
#include "wait/modes.hpp"

namespace hostpace {

template <>
inline const std::vector<std::string> names_of<WaitMode> =
    mapped(all_waits, [](const WaitTraits& wait) { return std::string{wait.name}; });

/// What a kernel does. A timed one is a single thread that watches the clock; the others fill the card.
HOSTPACE_NAMED_ENUM(Work, timed, stream_fp64, ntt, permutations)

HOSTPACE_NAMED_ENUM(LoadKind, cpu, memory, bursty)

HOSTPACE_NAMED_ENUM(LoadPriority, normal, nice, idle)

/// `stacked` is `core`, except that load is dealt onto the workers' cores even while others are free.
/// `loose` is `none`, except that load roams even where it has a thread for every core.
HOSTPACE_NAMED_ENUM(Pin, core, near, far, none, stacked, loose)

HOSTPACE_NAMED_ENUM(DriverKind, threads, processes, openmp, single)

HOSTPACE_NAMED_ENUM(HostMemory, pinned, pageable)

/// How a GPU's threads hold each other up. In `rounds`, each sleeps after its step until all have made theirs.
/// Under `python` they launch one at a time, and go in rounds if they have several cores.
HOSTPACE_NAMED_ENUM(Interlock, off, rounds, python)

inline constexpr int most_workers = 256;
inline constexpr int most_loaders = 256;
inline constexpr int most_loaders_in_all = 4096;
inline constexpr int most_threads_per_gpu = 64;

/// The size of one of `parts` that share `total` as evenly as whole numbers can. The larger ones begin at `first`.
constexpr int even_part(int total, int parts, int part, int first = 0) {
  return total / parts + ((part - first + parts) % parts < total % parts ? 1 : 0);
}

struct Config {
  int gpus = 1;
  int cores = 1;
  WaitMode wait = WaitMode::automatic;
  Work work = Work::timed;
  Duration kernel{};
  double jitter = 0;
  /// When not zero, kernels take this length and `kernel` by turns, for `phase` steps each.
  Duration other_kernel{};
  int phase = 1;
  Duration host_work{};
  int depth = 1;
  int load = 0;
  LoadKind load_kind = LoadKind::cpu;
  LoadPriority load_priority = LoadPriority::normal;
  std::string load_command;
  Pin pin = Pin::core;
  DriverKind driver = DriverKind::threads;
  double quota = 0;  ///< In cores; zero for none.
  Bytes upload;
  Bytes download;
  HostMemory host_memory = HostMemory::pinned;
  std::optional<Link> link;  ///< Unset for the card's own.
  bool lockstep = false;
  bool graphs = false;
  Duration launch_work{};  ///< Before each launch. A graph is one launch.
  Duration hidden_work{};  ///< After the launches and before the wait, while the kernels run.
  int waits = 1;           ///< In each step. With none, the thread runs ahead of its GPU.
  int threads = 1;         ///< For each GPU. Each makes steps of its own, and their kernels queue on the card.
  Duration thread_wait{};  ///< Asleep in each step, for the GPU's other threads.
  Interlock interlock = Interlock::off;
  /// In each step. A second thread makes half of each one's launches, while the first sleeps.
  int backward_passes = 0;
  double lock_slowdown = 1;  ///< Of the work of threads that take turns, when each has a core of its own.
  double cold_slowdown = 0;  ///< The share that is added to a thread's work for each neighbour on its core.
  /// Of the step's kernels, for each of its last waits. The earlier waits share the rest evenly.
  std::vector<double> wait_shares;
  int loaders = 0;         ///< For each GPU. With none, its thread prepares each batch itself.
  Duration loader_work{};  ///< For each batch; a step takes one.
  Duration loader_wait{};
  bool overlap = false;
  Bytes all_reduce;  ///< Of each exchange.
  int exchanges = 1;
  /// The parts that the times above belong to; in a plan's cell, those that it was predicted for. Empty if unknown.
  std::string card;
  std::string cpu;
  double cpu_speed = 0;      ///< Of one thread, in the points of the CPU catalogue; zero if unknown.
  double staging_speed = 0;  ///< In GB/s, at which that CPU copied pageable memory; zero if unknown.
  std::string workload;      ///< The workload of `compare` that the kernels are like.

  auto operator<=>(const Config&) const = default;

  [[nodiscard]] int driving_threads() const { return driver == DriverKind::single ? 1 : gpus; }
  [[nodiscard]] int launching_threads() const { return driving_threads() * threads; }
  [[nodiscard]] int threads_in_process() const {
    return driver == DriverKind::processes ? threads : launching_threads();
  }
  [[nodiscard]] int gpus_per_thread() const { return gpus / driving_threads(); }
  /// In each step. A graph is one.
  [[nodiscard]] int launches() const { return graphs ? std::max(waits, 1) : depth; }
  /// The program's own CPU time in each step, without the driver's.
  [[nodiscard]] Duration thread_work() const { return slowed(plain_work()); }
  [[nodiscard]] Duration plain_work() const { return host_work + launch_work * launches() + hidden_work; }
  /// A graph holds the backward passes too.
  [[nodiscard]] bool has_second_thread() const { return backward_passes > 0 && !graphs; }
  [[nodiscard]] bool has_load() const { return load > 0 || !load_command.empty(); }
  [[nodiscard]] bool has_copies() const { return upload.count + download.count > 0; }
  /// Whether it has pageable copies, and records how quick a CPU made them.
  [[nodiscard]] bool has_timed_staging() const {
    return host_memory == HostMemory::pageable && (staging_speed > 0 || cpu_speed > 0);
  }
  [[nodiscard]] bool has_exchanges() const { return all_reduce.count > 0 && gpus > 1; }
  [[nodiscard]] bool uses_links() const { return has_copies() || has_exchanges(); }
  /// A cell of the user's own job has conditions, and no step of a stand-in.
  [[nodiscard]] bool is_real_job() const { return kernel == Duration{}; }
  [[nodiscard]] bool may_use_links() const { return uses_links() || is_real_job(); }
  /// Whether the GPUs meet in each step, and so make one job with one rate.
  [[nodiscard]] bool in_lockstep() const { return (lockstep && gpus > 1) || has_exchanges(); }
  [[nodiscard]] bool pins_to_cores() const { return pin == Pin::core || pin == Pin::stacked; }
  /// Whether each load thread stays on one core. Linux leaves three busy threads on two cores as they happened to
  /// start, so load that can take every core is dealt over them even where the workers roam.
  [[nodiscard]] bool deals_load() const { return pins_to_cores() || (pin == Pin::none && load >= cores); }
  /// The load threads that are dealt to `core`, after `seats` other threads. Unless stacked, they take free cores
  /// first.
  [[nodiscard]] int load_on(int core, int seats) const {
    const bool from_first = pin == Pin::stacked || (deals_load() && seats > cores);
    return even_part(load, cores, core, from_first ? 0 : seats % cores);
  }
  /// Whether the workers may use all of the cell's cores.
  [[nodiscard]] bool roams() const { return pin == Pin::none || pin == Pin::loose; }
  /// Those that the GPUs' threads can use. A pinned worker keeps all of its GPU's on one.
  [[nodiscard]] int cores_for_threads() const { return pins_to_cores() ? std::min(cores, driving_threads()) : cores; }
  /// Whether a GPU's threads may run on several cores.
  [[nodiscard]] bool spreads_threads() const { return threads > 1 && cores > 1 && !pins_to_cores(); }
  [[nodiscard]] bool passes_lock() const { return threads > 1 && interlock == Interlock::python; }
  [[nodiscard]] bool goes_in_rounds() const {
    return passes_lock() ? spreads_threads() : threads > 1 && interlock == Interlock::rounds;
  }
  /// Those between which a GPU's threads pass a lock. They were seen to gather on the cores with the least load.
  [[nodiscard]] int cores_passing_lock() const {
    const int avoided = load_priority == LoadPriority::normal ? load % cores : 0;
    return spreads_threads() ? std::min((cores - avoided + gpus - 1) / gpus, threads) : 1;
  }
  /// The share of the workers whose second thread finds a core that would otherwise idle.
  [[nodiscard]] double second_threads_apart() const {
    if (!has_second_thread() || pins_to_cores()) return 0;
    const Seconds step = std::max({kernel * depth, plain_work(), 1ns});
    const double loading = gpus * std::min<double>(loaders, loader_work / step);
    return std::clamp((cores - load - loading) / driving_threads() - 1, 0.0, 1.0);
  }
  /// A lock that passes between so many cores stays on the same for one pass in as many.
  [[nodiscard]] double lock_factor() const {
    // Threads that gather on one of several cores still stray from it.
    constexpr double least_crossing = 0.3;
    if (!spreads_threads()) return std::lerp(1.0, lock_slowdown, second_threads_apart());
    const double crossing = std::max((1 - 1.0 / cores_passing_lock()) / (1 - 1.0 / threads), least_crossing);
    return std::lerp(1.0, lock_slowdown, crossing);
  }
  /// How many load threads and other workers take turns with a worker, on average over the workers' cores.
  [[nodiscard]] double neighbours() const {
    const int workers = driving_threads();
    const int used = std::min(workers, cores);
    int threads_there = workers;
    if (load_priority == LoadPriority::normal) {
      for (int core = 0; core < used; ++core) threads_there += load_on(core, workers);
    }
    return 1.0 * threads_there / used - 1;
  }
  /// A thread's caches cool while its neighbours have their turns.
  [[nodiscard]] double cold_factor() const {
    // No job was measured beside more, and caches can only get so cold.
    constexpr double most_neighbours = 4;
    return 1 + cold_slowdown * std::min(neighbours(), most_neighbours);
  }
  /// How long so much of the thread's work takes in this cell.
  [[nodiscard]] Duration slowed(Duration time) const {
    return std::chrono::round<Duration>(time * lock_factor() * cold_factor());
  }
  /// Whether `thread_wait` acts.
  [[nodiscard]] bool sleeps_for_threads() const { return passes_lock() ? cores_passing_lock() > 1 : threads > 1; }
  /// So that each GPU has a core for each of its threads and loaders.
  [[nodiscard]] int ample_cores() const { return gpus * (threads + (backward_passes > 0 ? 1 : 0) + loaders); }
  /// The threads that drive the GPUs, and their loaders.
  [[nodiscard]] int own_threads() const { return launching_threads() + gpus * loaders; }
};

/// The situation that a wait is chosen for: equal for cells that differ in their wait alone.
inline Config without_wait(Config config) {
  config.wait = {};
  return config;
}

}  // namespace hostpace
