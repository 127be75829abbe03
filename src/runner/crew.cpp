#include "runner/crew.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>

#include <numeric>

#include "experiment/axes.hpp"
#include "gpu/burn.hpp"
#include "input/error.hpp"
#include "system/cpu_time.hpp"

namespace hostpace {
namespace {

constexpr int board_descriptor = 3;

// A worker process that has not ended by then is killed. Releasing a CUDA context takes a few tenths of a second.
constexpr Duration process_exit_time = 700ms;

/// A worker process's arguments, which are followed by the text of each axis.
enum Argument : std::size_t {
  backend_argument,
  worker_argument,
  seed_argument,
  cpus_argument,
  home_argument,
  loader_homes_argument,
  first_axis_argument
};

std::vector<std::string> worker_arguments(const Job& job, int worker, const Placement& placement) {
  const auto index = static_cast<std::size_t>(worker);
  std::vector arguments{name_of(job.backend.kind()),      std::to_string(worker),
                        std::to_string(job.seed),         cpu_list(placement.workers[index]),
                        cpu_list(placement.homes[index]), fmt::format("{}", fmt::join(job.loader_homes, " "))};
  for (const Axis& axis : axes()) arguments.push_back(axis.text(job.config));
  return arguments;
}

int work_as_process(std::span<const std::string> arguments) {
  Config config;
  for (std::size_t index = 0; index < axes().size(); ++index)
    axes()[index].set(config, arguments[first_axis_argument + index]);
  const Board board{config.gpus * config.threads, Descriptor{board_descriptor}};
  const std::array workers{std::stoi(arguments[worker_argument])};
  // As the processes of a job under `wrap` do.
  wait::share_latest_waiters(&board.latest_waiters());
  try {
    const Host host;
    const auto backend = open_backend(parse_name<BackendKind>("backend", arguments[backend_argument]));
    backend->prepare(config, workers);
    const Job job{config,
                  std::stoull(arguments[seed_argument]),
                  host,
                  *backend,
                  board,
                  mapped(words_of(arguments[loader_homes_argument]), [](const std::string& cpu) { return std::stoi(cpu); })};
    std::thread thread{[&] {
      work(job, workers, parse_cpu_list(arguments[cpus_argument]), parse_cpu_list(arguments[home_argument]));
    }};
    while (!dismissed(-1)) {
    }
    // Already so, unless the coordinator has died.
    board.phase() = Phase::stopped;
    backend->cancel();
    thread.join();
  } catch (const std::exception& error) {
    report_failure(board, workers[0], message_for(error));
  }
  wait::share_latest_waiters(nullptr);
  return 0;
}

/// The thread has the place of the first of its workers.
void work_in(const Placement& placement, const Job& job, std::span<const int> workers) {
  const auto index = static_cast<std::size_t>(workers.front());
  work(job, workers, placement.workers[index], placement.homes[index]);
}

void work_as_openmp_team(const Job& job, const Placement& placement) {
  omp_set_dynamic(0);
#pragma omp parallel num_threads(job.config.gpus)
  {
    const int worker = omp_get_thread_num();
    if (omp_get_num_threads() == job.config.gpus) {
      work_in(placement, job, std::array{worker});
    } else {
      report_failure(job.board, worker,
                     fmt::format("OpenMP gave {} threads, not {}; check OMP_THREAD_LIMIT", omp_get_num_threads(),
                                 job.config.gpus));
    }
  }
}

}  // namespace

const Role worker_role{"worker", work_as_process};

std::vector<int> first_workers(int count) {
  std::vector<int> workers(static_cast<std::size_t>(count));
  std::iota(workers.begin(), workers.end(), 0);
  return workers;
}

Crew::Crew(const Job& job, const Placement& placement) : job_(job) {
  try {
    start(placement);
  } catch (...) {
    stop();
    throw;
  }
}

void Crew::start(const Placement& placement) {
  const auto workers = first_workers(job_.config.gpus);
  switch (job_.config.driver) {
    case DriverKind::threads:
      for (const int worker : workers) {
        threads_.emplace_back([this, worker, placement] { work_in(placement, job_, std::array{worker}); });
      }
      break;
    case DriverKind::processes:
      for (const int worker : workers) {
        processes_.emplace_back(worker_role, worker_arguments(job_, worker, placement),
                                std::map<int, int>{{board_descriptor, job_.board.descriptor()}});
      }
      break;
    case DriverKind::openmp:
      // From a thread of its own, so that the team ends with it and leaves nothing spinning.
      threads_.emplace_back([this, placement] { work_as_openmp_team(job_, placement); });
      break;
    case DriverKind::single:
      threads_.emplace_back([this, workers, placement] { work_in(placement, job_, workers); });
      break;
  }
}

void Crew::stop() {
  job_.board.phase() = Phase::stopped;
  job_.backend.cancel();
  for (std::thread& thread : threads_) thread.join();

  for (RolePlayer& process : processes_) process.dismiss();
  const auto give_up = Clock::now() + process_exit_time;
  for (const RolePlayer& process : processes_) {
    while (!process.child().ending() && Clock::now() < give_up) std::this_thread::sleep_for(1ms);
  }
}

void Crew::check() const {
  const auto endings = mapped(processes_, [](const RolePlayer& process) { return process.child().ending(); });
  // A worker that ended by itself has said why, and that is the better reason.
  for (std::size_t worker = 0; const WorkerReport& report : job_.board.reports()) {
    if (report.state == WorkerReport::State::failed)
      throw std::runtime_error(fmt::format("worker {}: {}", worker, report.error.get()));
    ++worker;
  }
  for (std::size_t worker = 0; worker < endings.size(); ++worker) {
    if (endings[worker]) throw std::runtime_error(fmt::format("worker {} {}", worker, endings[worker]->text()));
  }
}

Duration Crew::children_cpu_time() const {
  return sum_of(processes_, [](const RolePlayer& process) { return process_cpu_time(process.child().pid()); });
}

}  // namespace hostpace
