#include "findings/job_findings.hpp"

#include <algorithm>
#include <cmath>

#include "findings/cause.hpp"
#include "findings/findings.hpp"
#include "findings/job_caveats.hpp"
#include "findings/job_needs.hpp"
#include "findings/shortage.hpp"
#include "findings/wait_choice.hpp"

namespace hostpace {
namespace {

// With fewer launches in a step, a graph has little to save.
constexpr double least_launches_for_graph = 8;
// No framework takes this long over a launch, so the rest is other work, which a graph leaves as it is.
constexpr Duration longest_launch = 150us;
// Of its time: a thread that waits less has nothing to gain from another wait.
constexpr double least_waiting_share = 0.05;
constexpr double least_cores_worth_freeing = 0.2;

const CardTime& idlest_card(const JobTime& time) { return *std::ranges::min_element(time.cards, {}, &CardTime::busy); }

class JobAdvice {
 public:
  JobAdvice(const JobProfile& profile, const Result& result)
      : profile_(profile),
        result_(result),
        index_(profile.time.slowest.value_or(0)),
        counts_(profile.usual.ranks.at(index_).counts),
        time_(profile.time.ranks.at(index_)),
        needs_(needs_of(profile, result.cells)),
        language_(profile.around.language) {}

  [[nodiscard]] std::vector<Finding> all() const {
    const Cause cause = cause_of(profile_);
    std::vector<std::pair<double, Cause>> ranked;
    for (const auto& [each, share] : host_losses(profile_.time.losses)) {
      const double lost = std::max(share, loss_in_lockstep(each));
      if (lost >= least_limit || each == cause) ranked.emplace_back(lost, each);
    }
    std::ranges::sort(ranked, std::greater{},
                      [&](const auto& loss) { return std::pair{loss.second == cause, loss.first}; });

    std::vector<Finding> findings{verdict(cause)};
    for (const auto& [share, each] : ranked) findings.push_back(loss_finding(each, share));
    const auto ranks = static_cast<int>(profile_.usual.ranks.size());
    if (auto pool = pool_finding(profile_.usual.seen, profile_.around, ranks)) findings.push_back(*pool);
    if (auto wait = wait_finding()) findings.push_back(*wait);
    if (!profile_.was_brief) findings.push_back(needs_finding());
    return findings;
  }

 private:
  [[nodiscard]] Seconds step() const { return counts_.length / counts_.steps; }
  [[nodiscard]] double per_step(double sum) const { return sum / counts_.steps; }

  /// What holds the slowest rank back holds them all. The others' wait for it is what they would gain without it.
  [[nodiscard]] double loss_in_lockstep(Cause cause) const {
    if (!profile_.time.in_lockstep) return 0;
    const auto loss = [&](const RankTime& rank) { return value_in(rank.losses, cause); };
    return cause == Cause::peers ? std::ranges::max(mapped(profile_.time.ranks, loss)) : loss(time_);
  }

  [[nodiscard]] std::string text_of(Cause cause) const {
    return cause == Cause::storage && time_.loaders.count == 0 ? "waiting for input" : cause_text(cause);
  }

  [[nodiscard]] Finding verdict(Cause cause) const {
    const bool one = profile_.time.cards.size() == 1;
    const auto most = busy_at_most(profile_);
    const std::string busy = fmt::format("{} busy {}{} of the time", one ? "is" : "are", most ? "at most " : "",
                                         percent(most.value_or(profile_.time.busy)));
    const char* gpus = one ? "GPU" : "GPUs";
    const Losses losses = host_losses(profile_.time.losses);
    Finding verdict{.kind = "verdict",
                    .text = fmt::format("The {} {}, and the limit is {}.", gpus, busy, text_of(cause)),
                    .cause = cause};
    if (const CardTime& idlest = idlest_card(profile_.time); idlest.busy < profile_.time.busy - least_limit)
      verdict.text += fmt::format(" The idlest, {}, is busy {}.", idlest.bus_id, percent(idlest.busy));
    if (cause != Cause::gpu) return verdict;
    if (most) {
      verdict.text = fmt::format("The {} {}. No other limit shows, but copies or exchanges may hide one.", gpus, busy);
    } else if (has_loss(losses)) {
      verdict.text += fmt::format(" The host takes only {}, of which the largest part goes to {}.",
                                  percent(sum_of(losses, &Losses::value_type::second)), text_of(main_cause(losses)));
    } else {
      verdict.text = fmt::format("Nothing on the host limits this job: its {} {}.", gpus, busy);
    }
    return verdict;
  }

  /// What was seen, and then the cure: it completes "... would give".
  struct Remedy {
    std::string evidence;
    std::string cure;
    Fix fix;
  };

  [[nodiscard]] Finding loss_finding(Cause cause, double share) const {
    const Remedy remedy = remedy_for(cause);
    const std::string gain = change_in(1 / std::max(1 - share, 0.01), "throughput");
    const std::string tried = cause == Cause::cores || cause == Cause::neighbours ? gain_from_more_cpus() : "";
    return with_fix({.kind = name_of(cause),
                     .text = fmt::format("{} of GPU time goes to {}: {}.{} {} would give up to {} (predicted).",
                                         percent(share), text_of(cause), remedy.evidence, tried, remedy.cure, gain),
                     .cause = cause},
                    remedy.fix);
  }

  /// A sentence to add, where a trial showed that.
  [[nodiscard]] std::string gain_from_more_cpus() const {
    for (const CellResult& cell : result_.cells) {
      const CellResult& own = result_.cells.front();
      if (!cell.has_figures() || !own.has_figures() || cell.config.cores <= own.config.cores) continue;
      const Estimate& speed = cell[Metric::steps_per_s];
      if (!clearly_above(speed, own[Metric::steps_per_s], least_difference)) continue;
      return fmt::format(" A trial on {} CPUs gave {} (measured).", cell.config.cores,
                         change_in(speed.value / own[Metric::steps_per_s].value, "throughput"));
    }
    return "";
  }

  [[nodiscard]] double speed_up_without(Cause cause) const {
    return 1 / std::max(1 - value_in(time_.losses, cause), 0.01);
  }

  /// A loader uses one CPU at most, so the whole gain from more CPU time may take more of them too.
  [[nodiscard]] std::string with_more_loaders(Cause cause) const {
    const Loaders& loaders = time_.loaders;
    const auto wanted = std::lround(loaders.own_cores * speed_up_without(cause));
    if (!loaders.saturated || loaders.count == 0 || wanted <= loaders.count) return "";
    return fmt::format(", with {} loaders in place of {},", wanted, loaders.count);
  }

  [[nodiscard]] Remedy remedy_for(Cause cause) const {
    const Observation& seen = profile_.usual.seen;
    const int cores = whole_cores(needs_.cores, static_cast<int>(profile_.time.cards.size()));
    const auto more_cpu = [&] {
      Fix fix = shortage_fix(cause, seen, profile_.around, cores);
      // The command's own binding would undo a taskset in front of it.
      if (!profile_.binds_itself || !fix.lines.starts_with("taskset -c")) return fix;
      return Fix{.note = fmt::format("The job binds itself to CPUs {}: widen that where it is set, as in a taskset, a "
                                     "numactl or its own code.",
                                     cpu_list(seen.allowed))};
    };
    switch (cause) {
      case Cause::gpu:
      case Cause::launching:
        return launching_remedy();
      case Cause::waiting:
        return {fmt::format("the GPU stands still {} times a second, until the thread learns that it has finished",
                            rounded(counts_.waits / counts_.length.count())),
                "Queueing more work for each wait", batch_launches_fix(language_)};
      case Cause::loaders:
      case Cause::storage:
        return loading_remedy(cause);
      case Cause::copies:
        return copies_remedy();
      case Cause::peers:
        return peers_remedy();
      case Cause::cores:
        return {fmt::format("the job has {} and needs about {}", counted(std::ssize(seen.allowed), "CPU"), cores),
                "Enough cores" + with_more_loaders(cause), more_cpu()};
      case Cause::quota:
        return {fmt::format("its {} cores ran out in {} of the periods", rounded(seen.quota.value_or(0)),
                            percent(seen.throttled_share.value_or(0))),
                "A higher limit" + with_more_loaders(cause), more_cpu()};
      case Cause::neighbours:
        return {fmt::format("{} took {} of its {}", neighbour_names(seen), rounded(seen.others_on(seen.allowed)),
                            counted(std::ssize(seen.allowed), "CPU")),
                "Cores of its own" + with_more_loaders(cause), more_cpu()};
    }
    return {};
  }

  [[nodiscard]] Remedy launching_remedy() const {
    const double launches = per_step(counts_.launches);
    const Seconds work = step() * (profile_.was_brief ? 1 - time_.waiting : time_.working_cores);
    const std::string evidence = fmt::format(
        "it works for {} in each step, to make {} launch{} for {} of kernels", rounded(work), std::lround(launches),
        std::lround(launches) == 1 ? "" : "es", rounded(profile_.usual.ranks[index_].cards.begin()->second.kernels));
    if (launches < least_launches_for_graph || work > longest_launch * launches)
      return {evidence, "Doing that work while the kernels run", overlap_host_work_fix(language_)};
    const char* cure = language_ == Language::pytorch ? "CUDA graphs, as torch.compile makes them,"
                       : language_ == Language::jax   ? "Compiling the step as a whole"
                                                      : "A CUDA graph";
    return {evidence, cure, graph_fix(language_)};
  }

  [[nodiscard]] Remedy loading_remedy(Cause cause) const {
    const Loaders& loaders = time_.loaders;
    // One more, as loaders that only just keep up still stall now and then.
    const int wanted = static_cast<int>(std::ceil(std::max(loaders.count, 1) * speed_up_without(cause))) + 1;
    Fix fix = profile_.around.uses_pytorch ? loaders_fix(wanted) : Fix{};
    const int cores = whole_cores(needs_.cores, static_cast<int>(profile_.time.cards.size()));
    if (const int budget = profile_.around.allotment.budget(); cores > budget)
      fix.note =
          trimmed(fmt::format("All of that gain takes {} cores, and the job has {}. {}", cores, budget, fix.note));
    if (loaders.count == 0) {
      return {fmt::format(
                  "it has no busy loaders, and its own thread sleeps for {} in each step, as on a disk or a network",
                  rounded(step() * time_.asleep)),
              "Fetching ahead, with " + counted(wanted, "loader") + ",", fix};
    }
    const std::string evidence = fmt::format("a batch takes {} of CPU time", rounded(step() * loaders.own_cores));
    if (cause == Cause::loaders)
      return {fmt::format("{}, and it has {}", evidence, counted(loaders.count, "loader")), counted(wanted, "loader"),
              fix};
    return {fmt::format("{}, and {} asleep", evidence,
                        rounded(step() * std::max(loaders.count - loaders.own_cores - loaders.queued, 0.0))),
            fmt::format("Faster storage, or {} in place of {},", counted(wanted, "loader"), loaders.count), fix};
  }

  [[nodiscard]] Remedy copies_remedy() const {
    if (time_.awaited_staging * 2 > value_in(time_.losses, Cause::copies)) {
      return {fmt::format("each step waits while other threads stage {} MB for upload",
                          rounded(per_step(counts_.uploaded) / 1e6)),
              "Uploading a step ahead", overlap_copies_fix(language_)};
    }
    const bool pageable = counts_.pageable * 2 > counts_.copied();
    const bool overlaps = counts_.overlapped * 2 > counts_.copied();
    const std::string evidence =
        fmt::format("each step moves {} MB of {} memory", rounded(per_step(counts_.copied()) / 1e6),
                    pageable ? "pageable" : "pinned");
    if (pageable) return {evidence, "Pinned memory, copied beside the kernels,", pinned_memory_fix(language_)};
    if (overlaps) return {evidence + ", beside the kernels", "A faster link, or fewer bytes,"};
    if (counts_.kernel_streams > 1) {
      return {fmt::format("{}, on the {} streams that run kernels", evidence, counts_.kernel_streams),
              "A faster link, fewer bytes, or streams that copy while others compute,"};
    }
    return {evidence + ", on the kernels' own stream", "Copying on a second stream", overlap_copies_fix(language_)};
  }

  [[nodiscard]] Remedy peers_remedy() const {
    if (profile_.time.slowest) {
      return {fmt::format("the other ranks wait for process {}, which is the slowest", time_.id), "Ranks of one speed"};
    }
    if (const auto cards = std::ssize(profile_.usual.ranks[index_].cards); cards > 1 && counts_.exchanges == 0) {
      return {fmt::format("one process drives {} GPUs, and some stand still while it waits for others", cards),
              "Equal work, on all of them at once,"};
    }
    if (counts_.exchanges == 0)
      return {"they exchange data, and no kernel overlaps that", "Faster links between the GPUs"};
    return {fmt::format("each step has {} exchanges, of {} MB in all, that no kernel overlaps",
                        rounded(per_step(counts_.exchanges)), rounded(per_step(counts_.exchanged) / 1e6)),
            "Faster links between the GPUs, or more work for each exchange,"};
  }

  [[nodiscard]] std::optional<Finding> wait_finding() const {
    if (counts_.polled_waits * 2 > counts_.waits) {
      return Finding{"no-difference",
                     fmt::format("No wait can help: the job polls for {} of its time, in a loop of its own. "
                                 "If it called CUDA's wait there, the adaptive wait could free that core.",
                                 percent(time_.waiting))};
    }
    if (time_.hidden_waiting >= least_waiting_share && time_.hidden_waiting * 2 > time_.waiting)
      return Finding{"no-difference", "No wait can help: the job already sleeps while its GPU works."};
    if (time_.waiting < least_waiting_share) {
      return Finding{"no-difference", fmt::format("No wait can help: the job waits for its GPU only {} of the time.",
                                                  percent(time_.waiting))};
    }
    if (time_.sleeps_for_input())
      return Finding{"no-difference", "No wait can help while the job sleeps for its input."};
    CellGroup cells;
    for (const CellResult& cell : result_.cells) {
      if (cell.has_figures() && without_wait(cell.config) == without_wait(result_.cells.front().config))
        cells.push_back(&cell);
    }
    const auto candidates = candidates_of(contenders(cells));
    if (candidates.size() < 2 || candidates.front().wait != WaitMode::automatic) return std::nullopt;
    const Candidate& own = candidates.front();
    const Candidate& best = candidates[choose_wait(candidates).best];
    const auto beside_own = [&](const Candidate& other) {
      const double freed = own.cpu.value - other.cpu.value;
      return fmt::format(
          "{}{}",
          faster(other, own) || faster(own, other) ? change_in(other.speed.value / own.speed.value, "throughput")
                                                   : "the same throughput",
          freed >= least_cores_worth_freeing
              ? fmt::format(", and frees {} of the {} CPUs that the job uses", rounded(freed), rounded(own.cpu.value))
              : "");
    };
    if (&best != &own && (faster(best, own) || own.cpu.value - best.cpu.value >= least_cores_worth_freeing)) {
      return Finding{"best-wait", fmt::format("Use the {} wait: it gives {}.", name_of(best.wait), beside_own(best)),
                     fix_for(best.wait)};
    }
    if (const auto thrifty = thrifty_alternative(candidates, own)) {
      const Candidate& other = candidates[*thrifty];
      return Finding{"best-wait",
                     fmt::format("Keep the job's own wait, unless you need its CPU: {} gives {}.", name_of(other.wait),
                                 beside_own(other)),
                     fix_for(other.wait)};
    }
    if (noise_of(candidates) > much_noise) {
      return Finding{"too-noisy", "The job's speed varies too much to tell the waits apart. A longer look may do it.",
                     "hostpace try --repeats 10 -- " + any_command};
    }
    return Finding{"no-difference", "No wait can help: none that was tried is faster, or frees much CPU time."};
  }

  [[nodiscard]] Finding needs_finding() const {
    const int one = whole_cores(needs_.cores, 1);
    return {
        .kind = "needs",
        .text = fmt::format("To be kept fed, one GPU needs {}{} and {}. Four GPUs need {} cores, and eight need {}.",
                            counted(one, "core"), needs_.cores_were_tried ? " (measured)" : "",
                            needs_.link ? "a link of " + to_text(*needs_.link) : "the fastest link",
                            whole_cores(needs_.cores, 4), whole_cores(needs_.cores, 8)),
        .source = Source::predicted};
  }

  const JobProfile& profile_;
  const Result& result_;
  std::size_t index_;
  const StepCounts& counts_;
  const RankTime& time_;
  JobNeeds needs_;
  Language language_;
};

}  // namespace

Cause cause_of(const JobProfile& profile) {
  const JobTime& time = profile.time;
  const auto waits_for_peers = [](const RankTime& rank) { return job_cause(host_losses(rank.losses)) == Cause::peers; };
  if (time.in_lockstep && std::ranges::any_of(time.ranks, waits_for_peers)) return Cause::peers;
  const Cause cause = job_cause(host_losses(time.losses));
  // One idle card is lost in the mean over many.
  return cause != Cause::gpu ? cause : job_cause(host_losses(idlest_card(time).losses));
}

std::vector<Finding> job_advice(const JobProfile& profile, const Result& result) {
  std::vector<Finding> findings = JobAdvice{profile, result}.all();
  std::ranges::move(job_caveats(profile), std::back_inserter(findings));
  std::ranges::copy_if(caveats_of(result), std::back_inserter(findings),
                       [](const Finding& caveat) { return caveat.kind == "incomplete" || caveat.kind == "failed"; });
  return findings;
}

}  // namespace hostpace
