#include "job/keeper.hpp"

#include <csignal>

#include "input/words.hpp"
#include "job/job_run.hpp"
#include "results/json.hpp"

namespace hostpace {
namespace {

constexpr int ledger_descriptor = 3;
constexpr int tally_descriptor = 4;
// A thread that is started during one pass inherits what its starter then had.
constexpr int most_passes = 10;

int keep_job(std::span<const std::string> /*arguments*/) {
  // A scheduler signals every process of a job at once.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) std::signal(signal, SIG_IGN);
  while (!dismissed(-1)) {
  }
  SharedTally{Descriptor{tally_descriptor}}.switch_to(mode_for(WaitMode::automatic));
  // The last line is empty, or was cut short.
  const auto lines = split(SystemFiles{}.read(fmt::format("/proc/self/fd/{}", ledger_descriptor)), '\n');
  if (lines.size() < 2) return 0;
  const Json json = Json::parse(lines[lines.size() - 2]);
  const Ledger ledger{json.at(0), json.at(1), json.at(2), json.at(3)};
  ledger.is_disposable ? signal_all(ledger, SIGKILL) : set_free(ledger);
  return 0;
}

}  // namespace

const Role job_keeper_role{"job-keeper", keep_job};

std::vector<std::pair<TaskStat, std::vector<pid_t>>> threads_of(const Ledger& ledger) {
  return mapped(process_trees({}, ledger.processes), [](const TaskStat& process) {
    return std::pair{process, task_ids({}, fmt::format("/proc/{}/task", process.id))};
  });
}

void set_free(const Ledger& ledger) {
  std::map<pid_t, CpuSet> own = ledger.own_cpus;
  bool changed_any = !ledger.imposed.empty();
  for (int pass = 0; changed_any && pass < most_passes; ++pass) {
    changed_any = false;
    for (const auto& [process, threads] : threads_of(ledger)) {
      if (own.contains(process.parent)) own.try_emplace(process.id, own.at(process.parent));
      for (const pid_t thread : threads) {
        const auto wanted = own.find(own.contains(thread) ? thread : process.id);
        const CpuSet now = affinity_of(thread);
        if (wanted != own.end() && ledger.imposed.contains(now) && now != wanted->second)
          changed_any = set_affinity(thread, wanted->second) || changed_any;
      }
    }
  }
}

void signal_all(const Ledger& ledger, int signal) {
  for (const TaskStat& process : process_trees({}, ledger.processes)) kill(process.id, signal);
}

JobKeeper::JobKeeper(const SharedTally& tally)
    : file_(memory_file("hostpace-ledger")),
      player_(job_keeper_role, {}, {{ledger_descriptor, file_.number()}, {tally_descriptor, tally.descriptor()}}) {}

void JobKeeper::record(const Ledger& ledger) {
  const std::string line =
      Json::array({ledger.processes, ledger.own_cpus, ledger.imposed, ledger.is_disposable}).dump() + "\n";
  if (line == std::exchange(latest_, line)) return;
  if (write(file_.number(), line.data(), line.size()) != std::ssize(line))
    throw std::runtime_error("cannot keep a record of how to put the job back");
}

}  // namespace hostpace
