#include "runner/worker.hpp"

#include <sys/resource.h>

#include <thread>

#include "gpu/burn.hpp"
#include "runner/waiter.hpp"

namespace hostpace {
namespace {

constexpr Duration start_poll = 200us;

/// One GPU, as its thread sees it.
struct Driven {
  std::unique_ptr<Lane> lane;
  Waiter waiter;
  WorkerReport& report;
};

rusage thread_usage() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

class StepLoop {
 public:
  StepLoop(const Job& job, std::span<const int> workers, const CpuSet& cpus) : config_(job.config), board_(job.board) {
    const std::string pinned_to = cpu_list(job.host.pin_thread(cpus));
    for (const int worker : workers) {
      const auto index = static_cast<std::size_t>(worker);
      auto& [lane, waiter, report] =
          gpus_.emplace_back(Driven{job.backend.open_lane(config_, worker, job.seed << 16 | index),
                                    Waiter{config_.wait}, board_.reports()[index]});
      report.cpus.set(pinned_to);
      report.memory_nodes.set(job.host.nodes_of(lane->host_buffer()));
      report.copy_time = lane->copy_time();
    }
  }

  void run() {
    announce(WorkerReport::State::ready);
    while (board_.phase() == Phase::setting_up) std::this_thread::sleep_for(start_poll);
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

  void measure() {
    announce(WorkerReport::State::measuring);
    const rusage before = thread_usage();
    const auto start = step_start_ = Clock::now();
    run_until(Phase::closing, true);
    const rusage after = thread_usage();
    const auto share = static_cast<double>(gpus_.size());
    for (auto& [lane, waiter, report] : gpus_) {
      report.window = step_start_ - start;
      report.sleeps = static_cast<double>(after.ru_nvcsw - before.ru_nvcsw) / share;
      report.preemptions = static_cast<double>(after.ru_nivcsw - before.ru_nivcsw) / share;
      report.busy = lane->busy_time();
      report.flag = lane->device_flag();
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

  void step(bool counts) {
    // A pageable download blocks, so it is made where the step waits.
    const bool downloads = config_.download > Bytes{};
    const bool download_blocks = downloads && config_.host_memory == HostMemory::pageable;

    for (Driven& gpu : gpus_) {
      burn(config_.host_work, [&] { return board_.stopped(); });
      if (config_.upload > Bytes{}) gpu.lane->upload();
      gpu.lane->launch(counts);
      if (downloads && !download_blocks) gpu.lane->download();
    }
    for (Driven& gpu : gpus_) {
      if (!download_blocks || !gpu.waiter.is_device_flag()) gpu.waiter.wait(*gpu.lane);
      if (download_blocks) gpu.lane->download();
    }
    if (config_.lockstep && std::ssize(gpus_) < config_.gpus) pass_barrier(board_, config_.gpus, config_.wait);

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
  std::vector<Driven> gpus_;
  Clock::time_point step_start_;
};

}  // namespace

void work(const Job& job, std::span<const int> workers, const CpuSet& cpus) noexcept {
  try {
    StepLoop{job, workers, cpus}.run();
  } catch (const std::exception& error) {
    report_failure(job.board, workers.front(), error.what());
  }
}

void report_failure(const Board& board, int worker, std::string_view reason) {
  WorkerReport& report = board.reports()[static_cast<std::size_t>(worker)];
  report.error.set(reason);
  report.state = WorkerReport::State::failed;
}

int steps_per_round(const Config& config) { return config.other_kernel > Duration{} ? 2 * config.phase : 1; }

}  // namespace hostpace
