// What a look from outside says of a job. Pure.

#include <algorithm>
#include <cmath>

#include "commands/watch/watched.hpp"
#include "experiment/file.hpp"
#include "findings/cause.hpp"
#include "findings/shortage.hpp"
#include "output/text.hpp"

namespace hostpace {
namespace {

constexpr double starved_from = 0.15;   // Of a thread's time, spent in the run queue.
constexpr double misplaced_from = 0.5;  // Of its sightings.
constexpr double on_storage_from = 0.2;
constexpr double mostly_work_below = 0.4;  // GPU use, over the time that a thread ran.
// A spinning wait never sleeps. A thread that does so this often is doing something else at least between the waits.
constexpr double sleeping_from_per_s = 100;
// CUDA's yielding wait spends about half its time in the kernel, and its spinning wait none.
constexpr double yielding_from_system_share = 0.3;

constexpr double most_saved_load = 1024;

constexpr const char* look_inside = "hostpace -- COMMAND";

/// The findings on one rank, and on the job as far as they hold for all.
class RankDiagnosis {
 public:
  RankDiagnosis(const Watched& watched, const WatchedRank& rank)
      : watched_(watched),
        seen_(watched.seen),
        rank_(rank),
        process_(watched.process_of(rank)),
        busiest_(process_.threads.empty() ? ThreadActivity{process_} : process_.threads.front()),
        loaders_(watched.loaders_of(rank)),
        use_(watched.gpu_use(rank)) {}

  [[nodiscard]] std::vector<Finding> all() const {
    std::vector<Finding> findings;
    for (const auto& finding : {throttled(), starved(), input()}) {
      if (finding) findings.push_back(*finding);
    }
    if (busiest_.demand() >= saturated_from) {
      findings.push_back(spinning_or_working());
    } else if (findings.empty()) {
      const bool in_doubt = process_.cpu_cores >= saturated_from && !gpu_is_full();
      findings.push_back(in_doubt ? spread_thin() : not_limited());
    }
    if (const auto finding = misplaced()) findings.push_back(*finding);
    return findings;
  }

 private:
  [[nodiscard]] bool gpu_is_full() const { return use_ >= nearly_always_busy; }
  [[nodiscard]] std::string label() const { return fmt::format("thread {} ({})", busiest_.id, busiest_.name); }

  /// The cores that the job would take if it could, which for held-back loaders is too high a guess.
  [[nodiscard]] int wanted_cores() const { return static_cast<int>(std::ceil(seen_.demand_on(seen_.allowed) - 0.1)); }

  [[nodiscard]] Finding shortage(const char* kind, Cause cause, const std::string& text) const {
    return with_fix({.kind = kind, .text = text, .cause = cause},
                    shortage_fix(cause, seen_, watched_.around, std::max(wanted_cores(), 1)));
  }

  [[nodiscard]] std::optional<Finding> throttled() const {
    if (!seen_.is_throttled() || seen_.cpu_cores() < least_busy_demand) return std::nullopt;
    return shortage(
        "throttled", Cause::quota,
        fmt::format("It looks throttled: its cgroup used up a quota of {} cores in {} of the periods, and this "
                    "job took {} of them.",
                    rounded(seen_.quota.value_or(0)), percent(*seen_.throttled_share), rounded(seen_.cpu_cores())));
  }

  [[nodiscard]] std::optional<Finding> starved() const {
    const double loaders_queued = loaders_.count > 0 && loaders_.saturated ? loaders_.queued / loaders_.count : 0;
    const bool is_own = busiest_.queued >= starved_from;
    if (!is_own && loaders_queued < starved_from) return std::nullopt;
    const CpuSet& cpus = is_own ? busiest_.allowed : loaders_.allowed;
    const Cause cause = main_cause(shortage_on(seen_, cpus));
    if (cause == Cause::quota) return std::nullopt;
    const std::string others =
        cause == Cause::neighbours
            ? fmt::format("{} took {} CPUs", neighbour_names(seen_), rounded(seen_.others_on(cpus)))
            : fmt::format("the job's own threads wanted {} CPUs", rounded(seen_.demand_on(cpus)));
    return shortage(
        "starved", cause,
        fmt::format("It looks starved: {} waited for a CPU {} of the time. On CPUs {}, {}.",
                    is_own ? label() : fmt::format("the loaders of process {}", rank_.id),
                    percent(is_own ? *busiest_.queued : std::min(loaders_queued, 1.0)), cpu_list(cpus), others));
  }

  /// A rank that sleeps beside an idle GPU waits for its input.
  [[nodiscard]] std::optional<Finding> input() const {
    if (process_.demand() >= saturated_from + (loaders_.are_processes ? 0 : loaders_.cpu_cores) || gpu_is_full())
      return std::nullopt;
    const Fix more = watched_.around.uses_pytorch ? loaders_fix(std::max(loaders_.count, 1) * 2) : Fix{};
    if (loaders_.saturated) {
      if (loaders_.queued >= starved_from * loaders_.count || seen_.is_throttled()) return std::nullopt;
      return with_fix(
          {.kind = "loaders",
           .text = fmt::format("It looks to be waiting for its loaders: process {} has {}, which took {} CPUs, "
                               "while it slept.",
                               rank_.id, loaders_.count, rounded(loaders_.own_cores)),
           .cause = Cause::loaders},
          more);
    }
    const double on_storage = std::max(loaders_.on_storage, process_.on_storage);
    // With its GPU unknown, a sleeping rank may as well be in a blocking wait.
    if (on_storage < on_storage_from && (!use_ || loaders_.count == 0 || seen_.is_throttled())) return std::nullopt;
    return with_fix(
        {.kind = "storage",
         .text = on_storage >= on_storage_from
                     ? fmt::format(
                           "It looks to be waiting for storage: process {} or its loaders were held up by a disk in "
                           "{} of the samples.",
                           rank_.id, percent(on_storage))
                     : fmt::format(
                           "It looks to be waiting for its input: process {} and its {} mostly slept, while its GPU "
                           "was busy only {} of the time.",
                           rank_.id, counted(loaders_.count, "loader"), percent(*use_)),
         .cause = Cause::storage},
        more);
  }

  [[nodiscard]] std::optional<Finding> misplaced() const {
    const auto far = busiest_.demand() >= least_busy_demand ? watched_.far_share(rank_, busiest_) : std::nullopt;
    if (far.value_or(0) < misplaced_from) return std::nullopt;
    const CpuSet near = watched_.near(rank_);
    Allotment own = watched_.around.allotment;
    own.allowed = busiest_.allowed;
    return with_fix(
        {"misplaced", fmt::format("It looks misplaced: {} was away from its GPU's CPUs, {}, in {} of the samples.",
                                  label(), cpu_list(near), percent(*far))},
        move_fix(own, near, rank_.id));
  }

  /// A thread can wait for a GPU only while that is busy, so the GPU's use bounds the spinning.
  [[nodiscard]] Finding spinning_or_working() const {
    const std::string evidence = fmt::format("{} wanted a CPU {} of the time and slept {} times a second", label(),
                                             percent(std::min(busiest_.demand(), 1.0)), rounded(busiest_.sleeps_per_s));
    if (!use_) {
      return {"unclear",
              fmt::format("It is unclear whether the job spins or works: {}. Its GPU's use would tell, but {}.",
                          evidence, rank_.cards.empty() ? watched_.why_no_cards : "its GPU does not report its use"),
              look_inside};
    }
    double total_use = 0;
    int others = 0;
    for (const std::string& card : rank_.cards) {
      total_use += watched_.utilisation.at(card);
      others += watched_.around.cards.at(card).other_processes;
    }
    // A thread that is kept from its core launches nothing meanwhile, so its GPU idles however it waits.
    if (total_use < mostly_work_below * busiest_.cpu_cores) {
      return {.kind = "working",
              .text = fmt::format("It looks limited by its own CPU work: {}, and its GPU was busy only {} of the time. "
                                  "Another wait will gain little.",
                                  evidence, percent(total_use)),
              .fix = look_inside,
              .cause = Cause::launching};
    }
    if (gpu_is_full() && others == 0 && busiest_.sleeps_per_s < sleeping_from_per_s) {
      return {"spinning",
              fmt::format(
                  "It looks to be spinning{}: {}, while its GPU was busy {} of the time. Work that overlaps the "
                  "GPU's would look the same; either way a faster CPU would gain little.",
                  busiest_.system_share >= yielding_from_system_share ? ", with yields" : "", evidence, percent(*use_)),
              fix_for(WaitMode::adaptive)};
    }
    return {
        "unclear",
        fmt::format("Spinning cannot be told from work: {}, and its GPU{} was busy {} of the time, which fits both.",
                    evidence, others > 0 ? ", which other processes use too," : "", percent(*use_)),
        look_inside};
  }

  [[nodiscard]] Finding not_limited() const {
    const std::string evidence =
        busiest_.demand() < least_busy_demand
            ? "no thread is busy"
            : fmt::format("its busiest, {}, wanted a CPU {} of the time", label(), percent(busiest_.demand()));
    return {
        "not-cpu-limited",
        fmt::format("It looks not limited by its CPU: it used {} CPUs, and {}.{}", rounded(seen_.cpu_cores()), evidence,
                    process_.queued ? "" : " This kernel does not count run-queue delay, so starving would not show.")};
  }

  /// Threads that take turns, as under Python's lock, or that come and go, hide a limit from the figures of each.
  [[nodiscard]] Finding spread_thin() const {
    return {
        "unclear",
        fmt::format("No thread of process {} is always busy, but together they used {} CPUs, and they may be waiting "
                    "for one another.",
                    rank_.id, rounded(process_.cpu_cores)),
        look_inside};
  }

  const Watched& watched_;
  const Observation& seen_;
  const WatchedRank& rank_;
  const ProcessActivity& process_;
  ThreadActivity busiest_;
  Loaders loaders_;
  std::optional<double> use_;
};

Finding watch_verdict(const Watched& watched, const WatchedRank& rank, std::span<const Finding> findings) {
  const auto use = watched.gpu_use(rank);
  const std::string gpu =
      use ? fmt::format("{} GPU was busy {} of the time. ",
                        watched.ranks.size() > 1 ? fmt::format("Process {}'s", rank.id) : "Its", percent(*use))
          : "";
  if (use >= nearly_always_busy && watched.ranks.size() > 1) {
    return {"verdict",
            gpu +
                "That includes the time in which ranks exchange data or wait for each other, which cannot be told "
                "apart from outside.",
            look_inside};
  }
  if (use >= nearly_always_busy)
    return {.kind = "verdict",
            .text = gpu + "Nothing on the host looks to limit it, though that figure counts copies too.",
            .cause = Cause::gpu};
  const auto first = std::ranges::find_if(findings, [](const Finding& finding) { return finding.cause.has_value(); });
  if (first != findings.end())
    return {.kind = "verdict",
            .text = gpu + "The limit looks to be " + cause_text(*first->cause) + ".",
            .cause = first->cause};
  return {"verdict",
          gpu + (findings.front().kind == "not-cpu-limited" ? "The job has CPU time to spare."
                                                            : "What limits the job cannot be told from outside.")};
}

}  // namespace

std::vector<Finding> diagnose(const Watched& watched) {
  const WatchedRank* slowest = watched.slowest();
  const WatchedRank& rank =
      slowest != nullptr ? *slowest : *std::ranges::max_element(watched.ranks, {}, [&](const auto& one) {
        return watched.process_of(one).demand();
      });
  std::vector<Finding> findings = RankDiagnosis{watched, rank}.all();
  findings.insert(findings.begin(), watch_verdict(watched, rank, findings));
  if (slowest != nullptr) {
    findings.insert(
        findings.begin() + 1,
        {"slowest-rank", fmt::format("Process {} is the worst off of {} ranks. If they go in step, all wait for it.",
                                     slowest->id, watched.ranks.size())});
  }
  if (auto pool = pool_finding(watched.seen, watched.around, static_cast<int>(watched.ranks.size())))
    findings.push_back(*pool);
  for (const WatchedRank& other : watched.ranks) {
    if (&other == &rank) continue;
    std::ranges::copy_if(RankDiagnosis{watched, other}.all(), std::back_inserter(findings),
                         [](const Finding& finding) { return finding.kind == "misplaced"; });
  }
  return findings;
}

std::string situation_experiment(const Watched& watched) {
  const Observation& seen = watched.seen;
  // The scheduler holds every thread on a core back alike, so the neighbours wanted as much more than they got as
  // this job did. A quota holds it back too, which says nothing of them.
  const bool shared_fairly = !seen.is_throttled() && seen.cpu_cores() >= least_busy_demand;
  const double held_back = shared_fairly ? std::max(seen.demand_on(seen.allowed) / seen.cpu_cores(), 1.0) : 1;
  const bool has_neighbours = shortage_on(seen, seen.allowed).contains(Cause::neighbours);
  const Config config{
      .gpus = std::max(static_cast<int>(watched.around.cards.size()), 1),
      .cores = std::max(static_cast<int>(seen.allowed.size()), 1),
      .load = static_cast<int>(
          std::min(std::round(seen.others_on(seen.allowed) * (has_neighbours ? held_back : 1)), most_saved_load)),
      .pin = Pin::none,
      .quota = seen.quota.value_or(0)};
  const std::array shown{&axis_named("gpus"), &axis_named("cores"), &axis_named("pin"), &axis_named("quota"),
                         &axis_named("load")};
  return experiment_text("The cores, quota and load that " + terminal_text(seen.root().name) + " had", config, shown);
}

}  // namespace hostpace
