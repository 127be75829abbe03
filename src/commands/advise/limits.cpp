#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/advise/evidence.hpp"
#include "findings/cause.hpp"
#include "findings/findings.hpp"
#include "findings/fixes.hpp"
#include "system/cgroup.hpp"

namespace hostpace {
namespace {

class Limits {
 public:
  explicit Limits(const Evidence& evidence)
      : evidence_(evidence),
        usual_(evidence.usual),
        step_(usual_.config),
        quota_(step_.quota > 0 ? std::min(step_.quota, evidence.seen.quota.value_or(step_.quota))
                               : evidence.seen.quota),
        idle_(idle_time_of(usual_, quota_)) {}

  std::vector<Advice> all() && {
    cpu_limit();
    other_work();
    step_itself();
    if (const SeenCard* card = evidence_.contested_card()) {
      other_gpu_work(*card);
    } else {
      launches();
    }
    return std::move(advice_);
  }

 private:
  bool add(const char* kind, double share, const std::string& limit, const std::string& text, const Fix& fix) {
    if (share < least_limit) return false;
    const std::string whole = fmt::format("{} of GPU time goes to {}: {}", percent(share), limit, text);
    advice_.push_back({with_fix(finding_on(usual_, kind, whole), fix), share, limit});
    return true;
  }

  /// The step with this axis mended.
  template <class Value>
  [[nodiscard]] const CellResult* remedy(Value Config::* axis) const {
    const CellGroup cells = evidence_.sweep(survey::remedies);
    const auto found =
        std::ranges::find_if(cells, [&](const CellResult* cell) { return cell->config.*axis != step_.*axis; });
    return found != cells.end() ? *found : nullptr;
  }

  [[nodiscard]] std::string outcome(const char* change, const CellResult* mended) const {
    const bool known = mended != nullptr && (*mended)[Metric::steps_per_s].has_interval();
    return known ? fmt::format(" {} gives {}.", change, speed_change(usual_, *mended)) : "";
  }

  void cpu_limit() {
    const Surroundings& seen = evidence_.seen;
    const int threads = step_.launching_threads();
    const int wanted = threads + step_.load;
    const bool has_them = wanted <= std::ssize(seen.online);
    const CpuSet near = seen.cards.empty() ? CpuSet{} : seen.cards.front().gpu.cpus;
    add("too-few-cores", idle_.too_few_cores, "too few cores",
        fmt::format(
            "{} spinning threads take turns on {}.{}", threads, counted(step_.cores, "CPU"),
            has_them ? "" : fmt::format(" They need a machine with {} CPUs, or a wait that does not spin.", wanted)),
        has_them ? cores_fix(seen, wanted, near) : Fix{.lines = fix_for(WaitMode::adaptive)});
    if (!quota_) return;
    const std::string throttled =
        was_throttled(usual_)
            ? fmt::format("its {} cores ran out in {} of the periods, with {} spinning.", rounded(*quota_),
                          percent(usual_[Metric::throttled_share].value), counted(threads, "thread"))
            : "";
    const int enough = std::max(threads + step_.load, static_cast<int>(std::floor(*quota_)) + 1);
    if (add("quota", idle_.quota, "the CPU limit", throttled, quota_fix(seen, enough))) return;
    if (*quota_ >= static_cast<double>(seen.allowed.size())) return;
    advice_.push_back(
        {finding_on(usual_, "quota",
                    fmt::format(
                        "The CPU limit of {} cores costs this step little, but thread pools see {} and will exceed it.",
                        rounded(*quota_), counted(std::ssize(seen.allowed), "CPU")),
                    thread_pool_fix(cpu_budget(static_cast<int>(seen.allowed.size()), quota_)).lines),
         idle_.quota});
  }

  void other_work() {
    // Lockstep, for one, makes the GPUs lose more than the CPU time that their threads do.
    const CellResult* niced = remedy(&Config::load_priority);
    const double regained = niced != nullptr && clearly_faster(*niced, usual_)
                                ? (*niced)[Metric::gpu_busy].value - usual_[Metric::gpu_busy].value
                                : 0;
    add("load", std::max(idle_.own_load, regained), "the load on its cores",
        fmt::format("it takes {} of {}.{}", rounded(usual_[Metric::load_cores].value), counted(step_.cores, "CPU"),
                    outcome("At nice 19, it", niced)),
        nice_fix());
    const std::string used = disturbed(usual_) ? fmt::format("{} of {}", rounded(usual_[Metric::outside_cores].value),
                                                             counted(step_.cores, "CPU"))
                                               : "turns at the same CPUs";
    if (add("outside-load", idle_.outside_load, "other programs", fmt::format("they, or a hypervisor, take {}.", used),
            neighbours_fix(evidence_.seen, step_.driving_threads())) ||
        !disturbed(usual_))
      return;
    advice_.push_back(
        {finding_on(usual_, "outside-load", fmt::format("Other programs take {}, which costs this step little.", used)),
         idle_.outside_load});
  }

  void step_itself() {
    add("host-work", idle_.host_work, "the step's host work",
        fmt::format("the GPU waits {} in each step for it.", rounded(step_.slowed(step_.host_work))),
        overlap_host_work_fix(Language::cuda));
    if (usual_.has(Metric::copy_gbps)) {
      add("copies", idle_.copies, "copies",
          fmt::format("they run at {} GB/s, and no kernel runs meanwhile.{}", rounded(usual_[Metric::copy_gbps].value),
                      outcome("Pinned memory", remedy(&Config::host_memory))),
          step_.host_memory == HostMemory::pageable ? pinned_memory_fix(Language::cuda)
                                                    : overlap_copies_fix(Language::cuda));
    }
  }

  /// The turns that it takes at the card cannot be told from slow launches. Ranked first, as it spoils the rest.
  void other_gpu_work(const SeenCard& card) {
    advice_.push_back(
        {finding_on(usual_, "gpu-in-use",
                    fmt::format("The GPU at {} was {} busy before the trials. Programs take turns at a card, "
                                "so these figures are not the host's alone. Run this when it is free, or look at that "
                                "program, whose PID nvidia-smi lists:",
                                *card.gpu.bus_id, percent(*card.others_use)),
                    "hostpace watch PID"),
         1, "another program on the card"});
  }

  void launches() {
    const Seconds each{idle_.launches * step_.gpus / usual_[Metric::steps_per_s].value};
    const CellResult* graph = remedy(&Config::graphs);
    add("launches", idle_.launches, step_.lockstep ? "launching, waiting and the barrier" : "launching and waiting",
        fmt::format("{} in each step.{}", rounded(each), outcome("A CUDA graph", graph)),
        graph != nullptr && clearly_faster(*graph, usual_) ? graph_fix(Language::cuda)
                                                           : batch_launches_fix(Language::cuda));
  }

  const Evidence& evidence_;
  const CellResult& usual_;
  const Config& step_;
  std::optional<double> quota_;
  IdleTime idle_;
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> limit_advice(const Evidence& evidence) { return Limits{evidence}.all(); }

}  // namespace hostpace
