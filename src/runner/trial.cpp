#include "runner/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "experiment/step.hpp"
#include "runner/crew.hpp"
#include "runner/load_command.hpp"
#include "runner/load_threads.hpp"
#include "runner/meters.hpp"
#include "system/cpu_time.hpp"
#include "system/interrupt.hpp"
#include "system/quota.hpp"

namespace hostpace {
namespace {

// Long enough for the scheduler to settle, and for the adaptive wait to meet its neighbours.
constexpr Duration warm_up = 50ms;
// A quota starts with a full allowance, and acts once in each period.
constexpr int quota_warm_up_periods = 2;
constexpr int quota_window_periods = 5;
// A user's command needs time to start, and /proc counts its CPU time coarsely.
constexpr Duration command_warm_up = 300ms;
constexpr Duration command_window = 500ms;

/// A window is stretched until every worker has begun so many rounds. Loaders first get as far ahead as they will stay.
int least_rounds(const Config& config) { return config.loaders > 0 ? 12 : 3; }
int warm_up_rounds(const Config& config) { return config.loaders > 0 ? 4 : 1; }

// The coordinator may share the workers' cores, so it looks less and less often as a wait goes on.
constexpr Duration shortest_poll = 500us;
constexpr Duration longest_poll = 100ms;
constexpr int polls_per_doubling = 8;

struct Timing {
  Duration warm_up;
  Duration window;
};

Timing timing_for(const Config& config, Duration window, bool under_quota) {
  Timing timing{warm_up, window};
  if (!config.load_command.empty()) timing = {command_warm_up, std::max(window, command_window)};
  if (under_quota) {
    const auto periods =
        std::max<Duration::rep>((timing.window + quota_period - 1ns) / quota_period, quota_window_periods);
    timing = {std::max(timing.warm_up, quota_warm_up_periods * quota_period), periods * quota_period};
  }
  return timing;
}

void add_worker_figures(Sample& sample, const Config& config, std::span<const WorkerReport> reports) {
  const auto workers = static_cast<double>(reports.size());
  const auto bytes = static_cast<double>(config.upload.count + config.download.count);
  const auto all_lengths = std::make_unique<Histogram>();
  std::vector<double> rates(config.gpus);
  for (std::size_t index = 0; const WorkerReport& report : reports) {
    const auto steps = static_cast<double>(report.steps);
    const double rate = steps / Seconds{report.window}.count();
    rates[index++ % rates.size()] += rate;
    *all_lengths += report.step_lengths;
    sample[Metric::steps_per_s] += rate;
    sample[Metric::gpu_busy] += Seconds{report.busy} / report.window / config.gpus;
    sample[Metric::sleeps_per_step] += report.sleeps / steps / workers;
    sample[Metric::preemptions_per_step] += report.preemptions / steps / workers;
    if (config.has_copies()) sample[Metric::copy_gbps] += bytes / report.copy_time.count() / 1e9 / workers;
  }
  sample[Metric::slowest_steps_per_s] = std::ranges::min(rates);
  sample[Metric::step_p50_us] = all_lengths->quantile(0.5).count();
  sample[Metric::step_p99_us] = all_lengths->quantile(0.99).count();
  if (config.has_copies()) sample[Metric::copied_gbps] = bytes * sample[Metric::steps_per_s] / 1e9;
}

/// Sets a trial up, and leads its workers through their phases. Members are torn down last to first.
class Coordinator {
 public:
  Coordinator(const Bench& bench, const Config& config, std::uint64_t seed)
      : bench_(bench),
        config_(config),
        placement_(place(bench.host.cpus(), near_cpus(bench, config.driving_threads()), config.cores, config.load,
                         config.pin)),
        board_(config.gpus * config.threads),
        job_{config, seed, bench.host, bench.backend, board_, loader_homes(placement_, config.gpus * config.loaders)} {
    // Before the process is pinned, so that the threads which the driver starts are pinned with it.
    if (config.driver != DriverKind::processes) bench.backend.prepare(config, first_workers(config.gpus));
    for (const Card& card :
         bench.backend.cards().first(std::min<std::size_t>(bench.backend.cards().size(), config.gpus))) {
      cards_.push_back(NvmlCard::find(card.bus_id));
    }
    pin_.emplace(bench.host, placement_.cell);
    if (config.quota > 0) quota_.emplace(config.quota);
    cgroups_ = cpu_cgroups(files_);
    crew_.emplace(job_, placement_);
  }

  std::optional<Trial> run(Duration window) {
    if (!wait_for_all(WorkerReport::State::ready, 0)) return std::nullopt;
    load_threads_.emplace(bench_.host, placement_.load, config_.load_kind, config_.load_priority, job_.seed);
    if (!config_.load_command.empty()) load_command_.emplace(config_.load_command, config_.load_priority);
    if (const CpuSet rest = difference(bench_.host.allowed(), placement_.cell); !rest.empty())
      bench_.host.pin_thread(rest);

    const bool limited = config_.quota > 0 || quota_in_force(files_, cgroups_).value_or(config_.cores) < config_.cores;
    const Timing timing = timing_for(config_, window, limited);
    board_.phase() = Phase::warming_up;
    if (!wait_until(Clock::now() + timing.warm_up) ||
        !wait_for_all(WorkerReport::State::ready, warm_up_rounds(config_)))
      return std::nullopt;

    const EnergyReading energy_before = read_energy(cards_);
    board_.phase() = Phase::measuring;
    const auto window_end = Clock::now() + timing.window;
    if (!wait_for_all(WorkerReport::State::measuring, 0)) return std::nullopt;
    const CpuReading cpu_before = read_cpu();
    if (!wait_until(window_end) || !wait_for_all(WorkerReport::State::measuring, least_rounds(config_)))
      return std::nullopt;
    board_.phase() = Phase::closing;
    if (!wait_for_all(WorkerReport::State::measured, 0)) return std::nullopt;
    const CpuReading cpu_after = read_cpu();
    const EnergyReading energy_after = read_energy(cards_);

    Trial trial{.read_back = read_back()};
    add_worker_figures(trial.sample, config_, board_.reports());
    add_cpu_figures(trial.sample, cpu_before, cpu_after, config_.cores);
    add_energy_figures(trial.sample, energy_before, energy_after);
    return trial;
  }

 private:
  /// False when the trial is to be abandoned.
  [[nodiscard]] bool may_go_on() const {
    crew_->check();
    if (load_command_) load_command_->check();
    return !bench_.should_stop();
  }

  [[nodiscard]] bool wait_until(Clock::time_point time) const {
    while (may_go_on()) {
      if (Clock::now() >= time) return true;
      std::this_thread::sleep_until(std::min(time, Clock::now() + longest_poll));
    }
    return false;
  }

  [[nodiscard]] bool wait_for_all(WorkerReport::State state, int rounds) const {
    const auto there = [&](const WorkerReport& report) { return report.state == state && report.rounds >= rounds; };
    for (const auto start = Clock::now(); may_go_on();) {
      if (std::ranges::all_of(board_.reports(), there)) return true;
      std::this_thread::sleep_for(std::clamp((Clock::now() - start) / polls_per_doubling, shortest_poll, longest_poll));
    }
    return false;
  }

  CpuReading read_cpu() {
    CpuReading reading{.load = load_command_ ? load_command_->cpu_time() : Duration{},
                       .idle = idle_time(files_, placement_.cell),
                       .throttling = throttling(files_, cgroups_)};
    // Read last and together, as the workers' share is a difference of large numbers.
    const Duration own = own_cpu_time() - thread_cpu_time(pthread_self());
    const Duration load_threads = load_threads_->cpu_time();
    reading.time = Clock::now();
    reading.workers = own - load_threads + crew_->children_cpu_time();
    reading.load += load_threads;
    if (config_.load > 0) reading.load_work = load_threads_->work_done();
    return reading;
  }

  /// Read while the workers still run, since an idle link drops its speed.
  [[nodiscard]] ReadBack read_back() const {
    ReadBack facts{{"cell_cpus", {cpu_list(placement_.cell)}}};
    for (int worker = 0; const WorkerReport& report : board_.reports().first(config_.gpus)) {
      facts["worker_cpus"].push_back(report.cpus.get());
      facts["device_flags"].push_back(name_of(report.flag));
      if (const Card* card = bench_.backend.card_of(worker++)) facts["worker_gpus"].push_back(card->bus_id);
      if (!report.memory_nodes.get().empty()) facts["memory_nodes"].push_back(report.memory_nodes.get());
      if (!report.exchange_path.get().empty()) facts["exchange_paths"].push_back(report.exchange_path.get());
    }
    if (config_.load > 0) facts["load_cpus"] = load_threads_->cpus();
    if (quota_) facts["quota"] = {fmt::format("{}", quota_->cores())};
    for (const auto& card : cards_) {
      if (const auto link = card && config_.has_copies() ? card->current_link() : std::nullopt)
        facts["links"].push_back(to_text(*link));
    }
    return facts;
  }

  const Bench& bench_;
  const Config& config_;
  const SystemFiles files_;
  const Placement placement_;
  const Board board_;
  const Job job_;
  std::vector<std::optional<NvmlCard>> cards_;
  std::vector<Cgroup> cgroups_;
  std::optional<ProcessPin> pin_;
  std::optional<Quota> quota_;
  // Workers stop first: load of idle priority could not stop beside spinning ones.
  std::optional<LoadThreads> load_threads_;
  std::optional<LoadCommand> load_command_;
  std::optional<Crew> crew_;
};

}  // namespace

std::optional<Trial> run_trial(const Bench& bench, const Config& config, Duration window, std::uint64_t seed) {
  return unsuspended_trial([&] { return Coordinator{bench, config, seed}.run(window); });
}

Seconds expected_trial_time(const Config& config, Duration window) {
  constexpr Duration set_up = 10ms;
  const Timing timing = timing_for(config, window, config.quota > 0);
  const double sharing = std::max(
      1.0, config.driver == DriverKind::single ? config.gpus : 1.0 * (config.gpus + config.load) / config.cores);
  const Seconds kernel = config.other_kernel > Duration{} ? (config.kernel + config.other_kernel) / 2 : config.kernel;
  const std::uint64_t exchanged = ring_copies(config).total().count * config.exchanges;
  const Seconds copies =
      copy_time(config.link.value_or(Link{}), {config.upload.count + config.download.count + exchanged});
  const Duration host_work = config.slowed(config.host_work);
  const Seconds launching = (config.thread_work() - host_work) * sharing;
  const Seconds batch = std::max<Seconds>((config.loader_work + config.loader_wait) / std::max(config.loaders, 1),
                                          config.loader_work * config.gpus / config.cores);
  const Seconds round =
      std::max<Seconds>(std::max<Seconds>(kernel * config.depth + copies, launching) + host_work * sharing, batch) *
          steps_per_round(config) * config.threads +
      config.thread_wait;
  return set_up + std::max<Seconds>(timing.warm_up, round * warm_up_rounds(config)) +
         std::max<Seconds>(timing.window, round * least_rounds(config));
}

std::vector<CpuSet> near_cpus(const Bench& bench, int workers) {
  return mapped(first_workers(workers), [&](int worker) {
    const Card* card = bench.backend.card_of(worker);
    return card != nullptr ? bench.host.near(card->bus_id) : CpuSet{};
  });
}

void play_runner_role_if_asked(int argc, char** argv) {
  play_role_if_asked(argc, argv, std::array{worker_role, load_keeper_role, quota_keeper_role});
}

}  // namespace hostpace
