#include "job/conditions.hpp"

#include <algorithm>

#include "gpu/burn.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

std::vector<CpuSet> near_of(const JobPlace& place) {
  std::vector<CpuSet> near(std::max<std::size_t>(place.ranks.size(), 1));
  std::ranges::transform(place.ranks, near.begin(), &JobPlace::Rank::near);
  return near;
}

/// Among the job's own CPUs, while they are enough.
Placement placement_for(const Host& host, const JobPlace& job, const Config& config) {
  std::vector<Cpu> own;
  std::ranges::copy_if(host.cpus(), std::back_inserter(own),
                       [&](const Cpu& cpu) { return job.cpus.contains(cpu.number); });
  const bool enough = std::ssize(own) >= config.cores && config.pin != Pin::far;
  if (config.cores == std::ssize(job.cpus) && config.roams() && !(enough && config.deals_load()))
    return {job.cpus, std::vector(near_of(job).size(), job.cpus), std::vector(config.load, job.cpus)};
  return place(enough ? own : host.cpus(), near_of(job), config.cores, config.load, config.pin);
}

}  // namespace

JobPlace place_of(const Host& host, const JobWindow& usual) {
  JobPlace place{.cpus = usual.seen.allowed.empty() ? host.allowed() : usual.seen.allowed};
  for (const Rank& rank : usual.ranks)
    place.ranks.push_back({rank.counts.process, rank.counts.threads, host.near(rank.cards.begin()->first)});
  return place;
}

std::optional<std::string> job_refusal(const Host& host, const JobPlace& place, const Config& config) {
  if (config.cores > std::ssize(host.cpus()) && config.cores != std::ssize(place.cpus))
    throw InputError("--cores: only {} may be used here", counted(std::ssize(host.cpus()), "CPU"));
  if (traits_of(config.wait).rival)
    throw InputError("--wait: {} cannot be given to another program; `hostpace run` has it", name_of(config.wait));
  if (config.pin == Pin::far && !place.ranks.empty() && !has_far_cpus(host.cpus(), near_of(place)))
    return "--pin far needs a CPU on another NUMA node, and no CPU here is far from the job's GPUs";
  return config.quota > 0 ? quota_refusal(config.quota) : std::nullopt;
}

Conditions::Conditions(JobStage& stage, JobPlace place, const Config& config, std::uint64_t seed)
    : stage_(stage), place_(std::move(place)), config_(config), placement_(placement_for(stage.host, place_, config)) {
  // As in `run`, the load is inside the limit.
  if (config.quota > 0) quota_.emplace(config.quota, config.has_load());
  load_threads_.emplace(stage.host, placement_.load, config.load_kind, config.load_priority, seed);
  if (config.load_command.empty()) return;
  const ThreadPin pin{placement_.cell};
  load_command_.emplace(config.load_command, config.load_priority, LoadCommand::Orphans::left_alone);
}

Conditions::~Conditions() {
  stage_.tally.switch_to(mode_for(WaitMode::automatic));
  if (record_ == nullptr) return;
  record_->imitate(std::nullopt);
  record_->spare_cpu_clocks(false);
}

void Conditions::impose_on(JobRun& run, unsigned situation) {
  record_ = &run.record();
  record_->imitate(config_.link);
  record_->spare_cpu_clocks(true);
  stage_.tally.switch_to(mode_for(config_.wait), situation);
  if (!quota_) return;
  for (const TaskStat& process : process_tree({}, run.pid())) quota_->admit(process.id);
}

bool serves_link_imitation(const SharedRecord& record, pid_t rank, pid_t thread) {
  const auto log = record.logs().find(rank);
  if (log == record.logs().end() || log->second.holding_thread == 0) return false;
  // Another of the driver's threads wakes that one.
  const auto stat = task_stat({}, fmt::format("/proc/{}/task/{}", rank, thread));
  return thread == log->second.holding_thread || (stat && stat->name.starts_with("cuda"));
}

bool Conditions::imitates_link(const JobPlace::Rank& rank, pid_t thread) const {
  return config_.link && record_ != nullptr && !rank.launching.contains(thread) &&
         serves_link_imitation(*record_, rank.id, thread);
}

void Conditions::confine(Confinement& confinement) const {
  // Linux may never move a thread from one loaded CPU to a less loaded one.
  if (config_.deals_load() && !placement_.homes.empty()) {
    confinement.apply([&](pid_t rank, pid_t thread, const CpuSet& own) {
      const auto found = std::ranges::find(place_.ranks, rank, &JobPlace::Rank::id);
      const bool launches = found != place_.ranks.end() && found->launching.contains(thread);
      return launches ? placement_.homes.at(found - place_.ranks.begin()) : own;
    });
  }
  CpuSet outside = difference(stage_.host.allowed(), placement_.cell);
  confinement.apply([&](pid_t rank, pid_t thread, const CpuSet& own) -> CpuSet {
    const auto found = std::ranges::find(place_.ranks, rank, &JobPlace::Rank::id);
    // A real link does not queue for the cell's cores.
    if (found != place_.ranks.end() && !outside.empty() && imitates_link(*found, thread)) return outside;
    const bool is_pinned = found != place_.ranks.end() && !config_.roams() &&
                           (!config_.pins_to_cores() || found->launching.contains(thread));
    if (is_pinned) return placement_.workers.at(found - place_.ranks.begin());
    if (placement_.cell == place_.cpus) return own;
    // More CPUs are of no use to ranks that a launcher has bound, unless they are set free.
    if (placement_.cell.size() > place_.cpus.size()) return placement_.cell;
    // A thread that the job has placed itself stays there, as far as the cell allows.
    const CpuSet kept = difference(place_.cpus, own).empty() ? CpuSet{} : intersection(own, placement_.cell);
    return kept.empty() ? placement_.cell : kept;
  });
}

CpuReading Conditions::read_load() {
  if (load_command_) load_command_->check();
  CpuReading reading{.load = load_threads_->cpu_time() + (load_command_ ? load_command_->cpu_time() : 0s)};
  reading.time = Clock::now();
  if (config_.load > 0) reading.load_work = load_threads_->work_done();
  return reading;
}

ReadBack Conditions::read_back() const {
  ReadBack facts{{"cell_cpus", {cpu_list(placement_.cell)}}};
  for (const JobPlace::Rank& rank : place_.ranks) {
    if (const CpuSet cpus = affinity_of(*rank.launching.begin()); !cpus.empty())
      facts["worker_cpus"].push_back(cpu_list(cpus));
  }
  if (config_.load > 0) facts["load_cpus"] = load_threads_->cpus();
  if (quota_) facts["quota"] = {fmt::format("{}", quota_->cores())};
  return facts;
}

}  // namespace hostpace
