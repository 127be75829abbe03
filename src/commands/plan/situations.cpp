#include "commands/plan/situations.hpp"

#include "findings/wait_choice.hpp"

namespace hostpace {
namespace {

/// Counts that a sweep gives one value on each build are the machine's own, and may differ between builds.
class MachinesOwn {
 public:
  explicit MachinesOwn(const Plan& plan) {
    for (const char* name : {"gpus", "cores", "load"}) {
      const Axis& axis = axis_named(name);
      std::map<std::tuple<std::size_t, std::string, std::size_t>, std::set<Field>> values;
      for (const Plan::Origin& origin : plan.origins)
        values[{origin.job, origin.asked.sweep, origin.build}].insert(axis.field(origin.asked.config));
      for (const auto& [place, own] : values) {
        const auto& [job, sweep, build] = place;
        if (own.size() > 1) swept_.emplace(job, sweep, &axis);
      }
      axes_.push_back(&axis);
    }
  }

  /// The same for cells of one situation.
  [[nodiscard]] Config neutral(const Plan::Origin& origin) const {
    Config config = without_wait(origin.asked.config);
    for (const Axis* axis : axes_) {
      if (!swept_.contains({origin.job, origin.asked.sweep, axis})) axis->set(config, "1");
    }
    return config;
  }

 private:
  std::vector<const Axis*> axes_;
  std::set<std::tuple<std::size_t, std::string, const Axis*>> swept_;
};

}  // namespace

std::vector<Situation> situations_of(const Plan& plan) {
  using JobSweep = std::pair<std::size_t, std::string>;
  const MachinesOwn own{plan};
  std::map<std::pair<JobSweep, Config>, std::vector<CellGroup>> waits;
  std::vector<decltype(waits)::const_iterator> in_order;
  std::map<JobSweep, std::vector<Config>> configs;
  for (const CellResult& cell : plan.result.cells) {
    if (!cell.has_figures()) continue;
    const Plan::Origin& origin = plan.origin_of(cell);
    const auto [found, is_new] =
        waits.try_emplace({{origin.job, origin.asked.sweep}, own.neutral(origin)}, plan.builds.size());
    found->second[origin.build].push_back(&cell);
    if (!is_new) continue;
    in_order.emplace_back(found);
    configs[found->first.first].push_back(found->first.second);
  }

  std::map<JobSweep, std::vector<const Axis*>> varying;
  for (const auto& [sweep, all] : configs) varying[sweep] = varying_axes(all);
  std::vector<Situation> situations;
  for (const auto& entry : in_order) {
    const auto& [sweep, config] = entry->first;
    std::vector names{plan.jobs[sweep.first], sweep.second, describe(config, varying[sweep])};
    std::erase(names, "");
    Situation& situation = situations.emplace_back(Situation{joined(names)});
    for (const CellGroup& cells : entry->second)
      situation.on_build.push_back(cells.empty() ? nullptr : cells[choose_wait(candidates_of(cells)).best]);
  }
  return situations;
}

}  // namespace hostpace
