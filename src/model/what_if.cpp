#include "model/what_if.hpp"

#include <algorithm>
#include <ranges>

namespace hostpace {
namespace {

constexpr int newest_generation = 5;     // That cards are sold with.
constexpr int counts_tried_singly = 16;  // Above, in steps of this share.
constexpr int most_lane_doublings = 4;

int ample_cores(const Config& config) { return config.ample_cores() + config.load; }

/// Spare cores slow backward passes. That would hide what too few cores, or neighbours, cost.
void keep_passes_warm(Scenario& scenario) {
  if (scenario.config.has_second_thread()) scenario.config.lock_slowdown = 1;
}

Estimate divided(const Estimate& estimate, double factor) {
  return {estimate.value / factor, estimate.low / factor, estimate.high / factor};
}

/// Takes the causes away from a scenario one by one, and keeps account of what each cost.
class Lifting {
 public:
  explicit Lifting(Scenario scenario)
      : scenario_(std::move(scenario)), first_(scenario_.prediction()), busy_(first_.gpu_busy) {}

  template <class Change>
  void lift(Cause cause, bool applies, Change change) {
    if (!applies) return;
    change(scenario_);
    charge(cause, scenario_.prediction().gpu_busy);
  }
  /// With `cause` gone, the GPUs would be this busy.
  void charge(Cause cause, double busy) {
    if (busy <= busy_) return;
    losses[cause] += first_.gpu_busy / busy_ - first_.gpu_busy / busy;
    busy_ = busy;
  }

  [[nodiscard]] const Scenario& now() const { return scenario_; }

  Losses losses;

 private:
  Scenario scenario_;
  Prediction first_;
  double busy_;
};

}  // namespace

int Scenario::cpus_of(int cores) const {
  return box.whole_cores && box.cpus && config.cores == box.cpus ? cores * *box.cpus / *box.whole_cores : cores;
}

Scenario Scenario::on_whole_cores(int cores) const {
  Scenario changed = with_ample_cores().with(&Config::cores, cpus_of(cores));
  changed.box.whole_cores = cores;
  return changed;
}

Scenario Scenario::with_ample_cores() const {
  Scenario changed = with(&Config::cores, ample_cores(config));
  changed.config.quota = 0;
  keep_passes_warm(changed);
  if (config.pin == Pin::stacked) changed.config.pin = Pin::core;
  changed.box.cpus = changed.box.whole_cores = std::nullopt;
  return changed;
}

Scenario Scenario::with_more_cores(int more) const {
  const int cpus = cpus_of(more);
  Scenario changed = with(&Config::cores, config.cores + cpus);
  if (box.cpus) *changed.box.cpus += cpus;
  if (box.whole_cores) *changed.box.whole_cores += more;
  return changed;
}

Scenario Scenario::with_more_loaders() const {
  return with(&Config::loaders,
              std::min({std::max(2 * config.loaders, 2), most_loaders, most_loaders_in_all / config.gpus}));
}

Scenario Scenario::widened(double own, double uplinks, double others) const {
  Scenario changed = with(&Config::link, std::nullopt);
  changed.box.routes.slots.resize(config.gpus);
  for (std::size_t worker = 0; Route & slot : changed.box.routes.slots)
    slot.own_gbps = box.routes.own_gbps(worker++, config.link) * own;
  for (SharedLink& link : changed.box.routes.links)
    link.gbps *= link.kind == SharedLink::Kind::uplink ? uplinks : others;
  return changed;
}

Scenario Scenario::with_peer_access() const {
  Scenario changed = *this;
  if (box.path == Ring::Path::host) changed.box.path = Ring::Path::peer;
  if (!box.topology) return changed;
  Topology machine = *box.topology;
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    for (std::size_t b = a + 1; b < machine.gpus.size(); ++b) machine.stated_p2p[{a, b}] = true;
  }
  changed.box.topology = std::make_shared<Topology>(std::move(machine));
  return changed;
}

Scenario Scenario::with_bridge() const {
  Scenario changed = with_peer_access();
  changed.box.path = Ring::Path::nvlink;
  if (box.routes.slots.size() < 2) return changed;
  Topology machine = *changed.box.topology;
  const std::size_t a = box.routes.slots[0].gpu;
  const std::size_t b = box.routes.slots[1].gpu;
  machine.links[a][b] = machine.links[b][a] = "NV";
  changed.box.topology = std::make_shared<Topology>(std::move(machine));
  return changed;
}

Scenario Scenario::on_own_links(Link link) const {
  const Ring ring = ring_in(box, config);
  Scenario changed = with(&Config::link, std::nullopt);
  changed.box.routes = {.plain_link = link};
  changed.box.topology = nullptr;
  changed.box.path = ring.path;
  changed.box.nvlink_gbps = ring.gbps;
  return changed;
}

Scenario Scenario::with_faster_cpu(double factor) const {
  Scenario changed = *this;
  changed.box.host_stretch = divided(box.host_stretch, factor);
  return changed;
}

Scenario Scenario::with_faster_card(double factor) const {
  Scenario changed = *this;
  changed.box.kernel_stretch = divided(box.kernel_stretch, factor);
  return changed;
}

Losses predicted_losses(const Scenario& scenario) {
  const Config& step = scenario.config;
  Lifting lifting{scenario};
  lifting.lift(Cause::launching, step.has_second_thread(), keep_passes_warm);
  lifting.lift(Cause::quota, step.quota > 0, [](Scenario& now) { now.config.quota = 0; });
  lifting.lift(Cause::neighbours, step.load > 0, [](Scenario& now) { now.config.load = 0; });
  const bool crowded = step.own_threads() > scenario.whole_cores() || (step.threads > 1 && step.pins_to_cores());
  // Loaders that lack cores are not too few, as more of them would only lack more.
  const bool starved = crowded && step.loaders > 0 &&
                       lifting.now().with_more_loaders().speed() < lifting.now().with_ample_cores().speed();
  lifting.lift(Cause::cores, crowded, [](Scenario& now) {
    if (now.config.threads > 1 && now.config.pins_to_cores()) now.config.pin = Pin::none;
    now = now.with_ample_cores();
  });
  lifting.lift(Cause::storage, step.loader_wait > 0s, [](Scenario& now) { now.config.loader_wait = {}; });
  lifting.lift(starved ? Cause::cores : Cause::loaders, step.loader_work > 0s,
               [](Scenario& now) { now.config.loader_work = {}; });
  lifting.lift(Cause::peers, step.in_lockstep(), [](Scenario& now) {
    now.config.all_reduce = {};
    now.config.lockstep = false;
  });
  lifting.lift(Cause::copies, step.has_copies(), [](Scenario& now) { now.config.upload = now.config.download = {}; });
  const bool launches_often = step.depth > std::max(step.waits, 1) && !step.graphs;
  const bool works = step.thread_work() + step.thread_wait > 0s || step.driving_threads() < step.gpus;
  lifting.lift(Cause::launching, launches_often || works, [](Scenario& now) {
    now.config.host_work = now.config.launch_work = now.config.hidden_work = now.config.thread_wait = {};
    now.config.driver = now.config.driver == DriverKind::single ? DriverKind::threads : now.config.driver;
    now = now.with_ample_cores();
    now.config.graphs = true;
  });
  // The gaps between a graph's kernels are the card's own.
  const Micros kernel = as_micros(step.other_kernel > 0s ? (step.kernel + step.other_kernel) / 2 : step.kernel) *
                        scenario.box.kernel_stretch.value;
  const Micros gaps = scenario.costs.graph_kernel_gap * (step.depth - step.waits) / step.depth;
  lifting.charge(Cause::waiting, kernel / (kernel + gaps));
  lifting.charge(Cause::gpu, 1);
  return lifting.losses;
}

int fewest_cores(const Scenario& scenario, double share, Keeping keeping) {
  const Prediction full = scenario.with_ample_cores().prediction();
  const auto too_few = [&](int cores) {
    const Prediction there = scenario.on_whole_cores(cores).prediction();
    return there.steps_per_s < full.steps_per_s * share ||
           (keeping == Keeping::gpus_and_load && there.load_cores < full.load_cores * share);
  };
  // From above, as on some low count a step may just fit the scheduler's round: luck that no buyer can rely on.
  for (int enough = ample_cores(scenario.config); enough > 1;) {
    const int fewer = enough - std::max(1, enough / counts_tried_singly);
    if (too_few(fewer)) return *std::ranges::partition_point(std::views::iota(fewer + 1, enough + 1), too_few);
    enough = fewer;
  }
  return 1;
}

int least_quota(const Scenario& scenario, double share) {
  const double enough = scenario.with(&Config::quota, 0).speed() * share;
  return *std::ranges::partition_point(std::views::iota(1, scenario.config.cores), [&](int cores) {
    return scenario.with(&Config::quota, cores).speed() < enough;
  });
}

std::optional<int> most_load_under_quota(const Scenario& scenario, double share) {
  const double enough = scenario.with(&Config::quota, 0).speed() * share;
  const int too_many = *std::ranges::partition_point(std::views::iota(0, scenario.config.load + 1), [&](int load) {
    return scenario.with(&Config::load, load).speed() >= enough;
  });
  return too_many > 0 ? std::optional{too_many - 1} : std::nullopt;
}

std::vector<Link> narrowest_links(const Scenario& scenario, double share) {
  const double enough = scenario.with(&Config::link, std::nullopt).speed() * share;
  // Each generation doubles a lane's rate, to within the 2% that line coding takes from the later ones.
  for (int doublings = 0; doublings < newest_generation + most_lane_doublings; ++doublings) {
    std::vector<Link> alike;
    for (int generation = 1; generation <= newest_generation; ++generation) {
      const int of_lanes = doublings - (generation - 1);
      if (of_lanes < 0 || of_lanes > most_lane_doublings) continue;
      const Link link{generation, 1 << of_lanes};
      if (scenario.with(&Config::link, link).speed() >= enough) alike.push_back(link);
    }
    if (!alike.empty()) return alike;
  }
  return {};
}

}  // namespace hostpace
