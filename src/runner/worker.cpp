#include "runner/worker.hpp"

#include <sys/resource.h>

#include <mutex>
#include <thread>

#include "experiment/step.hpp"
#include "gpu/burn.hpp"
#include "gpu/costs.hpp"
#include "input/error.hpp"
#include "runner/loaders.hpp"
#include "runner/second_thread.hpp"
#include "runner/waiter.hpp"

namespace hostpace {
namespace {

constexpr Duration start_poll = 200us;
// No step may be longer.
constexpr Duration longest_staging = 10min;
// A launch that takes this many times as long as it should has lost its core, or found the queue full.
constexpr int longest_launch_factor = 2;

/// One GPU, as its thread sees it.
struct Driven {
  std::unique_ptr<Lane> lane;
  Waiter waiter;
  WorkerReport& report;
  LoaderThreads& loaders;
  Duration slower_upload{};
  Duration slower_download{};
};

/// What a pageable copy of `size` would take longer on the CPU that the step was timed on. The lane's time is for both
/// of the step's copies.
Duration slower_staging(const Config& config, const Lane& lane, Bytes size) {
  if (!config.has_timed_staging() || size == Bytes{}) return {};
  const auto both = static_cast<double>(config.upload.count + config.download.count);
  const Microseconds as_timed{both / CudaCosts::staging_rate(config)};
  const Seconds missing = std::max(Seconds{as_timed} - lane.copy_time(), Seconds{});
  return std::chrono::round<Duration>(std::min<Seconds>(missing, longest_staging) * static_cast<double>(size.count) /
                                      both);
}

/// A saved step's work is what was left of the job's, with each launch taking this long. Zero for any other step.
Duration launch_as_saved(Config config) {
  if (config.cpu_speed <= 0 || config.graphs) return {};
  const CudaCosts costs;
  config.driver = DriverKind::processes;
  return as_duration(costs.queued_launch * costs.slower_on(config.cpu_speed) * costs.contended(config));
}

rusage thread_usage() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

class StepLoop {
 public:
  /// `thread` counts among those of its GPUs.
  StepLoop(const Job& job, std::span<const int> workers, int thread, std::deque<LoaderThreads>& all_loaders,
           std::mutex& launching, const CpuSet& cpus)
      : config_(job.config),
        board_(job.board),
        threads_barrier_(board_.reports()[workers.front()].threads_barrier),
        launching_(launching),
        operations_(operations_of(config_)),
        launch_as_saved_(launch_as_saved(config_)),
        seals_in_wait_(config_.hidden_work == Duration{}) {
    const std::string pinned_to = cpu_list(job.host.pin_thread(cpus));
    if (config_.has_second_thread()) second_ = std::make_unique<SecondThread>();
    for (const int worker : workers) {
      const auto index = static_cast<std::size_t>(thread) * config_.gpus + worker;
      auto& [lane, waiter, report, loaders, slower_upload, slower_download] =
          gpus_.emplace_back(Driven{job.backend.open_lane(config_, worker, job.seed << 16 | index),
                                    Waiter{config_.wait}, board_.reports()[index], all_loaders[gpus_.size()]});
      report.cpus.set(pinned_to);
      report.memory_nodes.set(job.host.nodes_of(lane->host_buffer()));
      slower_upload = slower_staging(config_, *lane, config_.upload);
      slower_download = slower_staging(config_, *lane, config_.download);
      report.copy_time = lane->copy_time() + slower_upload + slower_download;
      report.exchange_path.set(lane->exchange_path());
    }
  }

  void await_start() {
    announce(WorkerReport::State::ready);
    while (board_.phase() == Phase::setting_up) std::this_thread::sleep_for(start_poll);
  }

  void run() {
    run_until(Phase::measuring, false);
    measure();
    // The others may still be measuring, and must go on meeting the same contention.
    run_until(Phase::stopped, false);
  }

 private:
  void announce(WorkerReport::State state) {
    for (Driven& gpu : gpus_) {
      gpu.report.rounds = 0;
      gpu.report.state = state;
    }
  }

  /// What a thread that runs ahead has queued belongs to the time in which the GPU does it.
  void catch_up() {
    if (steps_ahead(config_) == 0) return;
    for (Driven& gpu : gpus_) gpu.lane->drain();
    step_start_ = Clock::now();
  }

  void measure() {
    catch_up();
    announce(WorkerReport::State::measuring);
    const rusage before = thread_usage();
    const auto start = step_start_ = Clock::now();
    run_until(Phase::closing, true);
    catch_up();
    const rusage after = thread_usage();
    const auto share = static_cast<double>(gpus_.size());
    for (Driven& gpu : gpus_) {
      WorkerReport& report = gpu.report;
      report.window = step_start_ - start;
      report.sleeps = static_cast<double>(after.ru_nvcsw - before.ru_nvcsw) / share;
      report.preemptions = static_cast<double>(after.ru_nivcsw - before.ru_nivcsw) / share;
      report.busy = gpu.lane->busy_time();
      report.flag = gpu.lane->device_flag();
    }
    announce(WorkerReport::State::measured);
  }

  void run_until(Phase end, bool counts) {
    const int steps = steps_per_round(config_);
    for (int round = 1; board_.phase().load(std::memory_order_relaxed) < end; ++round) {
      for (Driven& gpu : gpus_) gpu.report.rounds.store(round, std::memory_order_relaxed);
      for (int count = 0; count < steps && !board_.stopped(); ++count) step(counts);
    }
  }

  void compute(Duration cpu) const {
    burn(cpu, [&] { return board_.stopped(); });
  }

  /// The work before a saved step's next launch makes up for this host's quicker or slower call. What other GPUs'
  /// threads add to a call is not taken off.
  void launch(Lane& lane, const Operation& operation, bool counts) const {
    const int each = config_.graphs ? operation.kernels : 1;
    const Duration longest =
        launch_as_saved_ * (config_.threads_in_process() > config_.threads ? 1 : longest_launch_factor);
    Duration owed{};
    for (int launched = 0; launched < operation.kernels && !board_.stopped(); launched += each) {
      compute(operation.cpu + owed);
      const bool is_timed = launched > 0 && launch_as_saved_ > Duration{};
      const auto start = is_timed ? Clock::now() : Clock::time_point{};
      lane.launch(each, counts);
      if (is_timed) owed = launch_as_saved_ - std::min<Duration>(Clock::now() - start, longest);
    }
  }

  void download(Driven& gpu) const {
    gpu.lane->download();
    compute(gpu.slower_download);
  }

  void perform(const Operation& operation, Driven& gpu, bool counts) const {
    Lane& lane = *gpu.lane;
    switch (operation.kind) {
      case Operation::Kind::take_batch:
        return gpu.loaders.take_batch();
      case Operation::Kind::host_work:
        return compute(operation.cpu);
      case Operation::Kind::upload:
        compute(gpu.slower_upload);
        return lane.upload();
      case Operation::Kind::launch:
        gpu.waiter.expect(operation.kernels);
        return launch(lane, operation, counts);
      case Operation::Kind::exchange:
        return lane.exchange();
      case Operation::Kind::hand_over:
        return;
      case Operation::Kind::download:
        return download(gpu);
      case Operation::Kind::join:
        return lane.join();
      case Operation::Kind::hidden_work:
        lane.seal();
        return compute(operation.cpu);
      case Operation::Kind::wait:
        if (seals_in_wait_) lane.seal();
        return gpu.waiter.wait(lane);
      case Operation::Kind::fetch:
        if (seals_in_wait_) lane.seal();
        if (!gpu.waiter.is_device_flag()) gpu.waiter.wait(lane);
        return download(gpu);
    }
  }

  void give_work(std::span<const Operation> operations, Driven& gpu, bool counts) const {
    std::unique_lock lock{launching_, std::defer_lock};
    for (const Operation& operation : operations) {
      const bool needs_lock = config_.passes_lock() && operation.kind != Operation::Kind::take_batch &&
                              operation.kind != Operation::Kind::hidden_work;
      if (needs_lock != lock.owns_lock()) needs_lock ? lock.lock() : lock.unlock();
      perform(operation, gpu, counts);
    }
  }

  void give_work_by_turns(std::span<const Operation> operations, Driven& gpu, bool counts) const {
    for (bool is_own = true; !operations.empty() && !board_.stopped(); is_own = !is_own) {
      const std::span turn{operations.begin(),
                           std::ranges::find(operations, Operation::Kind::hand_over, &Operation::kind)};
      const auto deed = [&] { give_work(turn, gpu, counts); };
      is_own ? deed() : second_->perform(std::packaged_task<void()>{deed});
      operations = operations.subspan(std::min(turn.size() + 1, operations.size()));
    }
  }

  /// A thread with several GPUs gives all of them their work before it waits for any.
  void step(bool counts) {
    if (config_.sleeps_for_threads()) sleep_for(config_.thread_wait, [&] { return board_.stopped(); });
    for (auto first = operations_.begin(); first != operations_.end() && !board_.stopped();) {
      const auto wait = std::find_if(first, operations_.end(), std::mem_fn(&Operation::waits_for_gpu));
      for (Driven& gpu : gpus_) give_work_by_turns(std::span{first, wait}, gpu, counts);
      for (Driven& gpu : gpus_) perform(*wait, gpu, counts);
      first = wait + 1;
    }
    if (config_.in_lockstep() && std::ssize(gpus_) < config_.gpus)
      pass_barrier(board_, board_.barrier(), config_.gpus, config_.wait);
    if (config_.goes_in_rounds()) pass_barrier(board_, threads_barrier_, config_.threads, WaitMode::blocking);

    if (!counts) return;
    const auto now = Clock::now();
    for (Driven& gpu : gpus_) {
      gpu.report.step_lengths.add(now - step_start_);
      ++gpu.report.steps;
    }
    step_start_ = now;
  }

  const Config& config_;
  const Board& board_;
  Barrier& threads_barrier_;
  std::mutex& launching_;
  const std::vector<Operation> operations_;
  const Duration launch_as_saved_;
  const bool seals_in_wait_;
  std::vector<Driven> gpus_;
  std::unique_ptr<SecondThread> second_;
  Clock::time_point step_start_;
};

}  // namespace

void work(const Job& job, std::span<const int> workers, const CpuSet& cpus, const CpuSet& home) noexcept {
  const auto reporting = [&](auto deed) {
    try {
      deed();
    } catch (const std::exception& error) {
      report_failure(job.board, workers.front(), message_for(error));
    }
  };
  std::deque<LoaderThreads> loaders;
  std::mutex launching;
  const auto drive = [&](int thread, const CpuSet& first) {
    StepLoop loop{job, workers, thread, loaders, launching, cpus};
    job.host.pin_thread(first);
    loop.await_start();
    job.host.pin_thread(cpus);
    loop.run();
  };
  // They end when the trial stops, as it does once a failure is on the board.
  std::vector<std::jthread> others;
  reporting([&] {
    // Before this thread is pinned, so that they have all of the cell's cores.
    const std::size_t each = job.loader_homes.size() / job.config.gpus;
    for (const int worker : workers)
      loaders.emplace_back(job.config, job.board, std::span{job.loader_homes}.subspan(worker * each, each));
    for (int thread = 1; thread < job.config.threads; ++thread)
      others.emplace_back([&, thread] { reporting([&] { drive(thread, cpus); }); });
    drive(0, home);
  });
}

void report_failure(const Board& board, int worker, std::string_view reason) {
  WorkerReport& report = board.reports()[static_cast<std::size_t>(worker)];
  report.error.set(reason);
  report.state = WorkerReport::State::failed;
}

int steps_per_round(const Config& config) { return config.other_kernel > Duration{} ? 2 * config.phase : 1; }

}  // namespace hostpace
