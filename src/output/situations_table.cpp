
#include "findings/cause.hpp"
#include "findings/wait_choice.hpp"
#include "output/result_views.hpp"

namespace hostpace {

Table situations_table(const CellGroup& cells, std::optional<double> quota) {
  const Comparable sweep{cells};
  const auto situations = wait_situations(sweep);
  if (situations.size() < 2) return {};
  auto shown = sweep.varying;
  std::erase(shown, &axis_named("wait"));
  const WaitMode usual = situations.front().front()->config.wait;

  Table table;
  for (const Axis* axis : shown) table.columns.push_back({axis->name});
  table.columns.insert(table.columns.end(), {{"best wait"},
                                             {"speed beside " + name_of(usual), true},
                                             {"CPUs freed", true},
                                             {"GPU busy", true},
                                             {"limit then"},
                                             {"source"}});
  for (const CellGroup& group : situations) {
    const auto candidates = candidates_of(group);
    const Choice choice = choose_wait(candidates);
    const CellResult& cell = *group[choice.best];
    const Candidate& best = candidates[choice.best];
    const Candidate& base = candidates.front();
    const bool compared = base.wait == usual;
    auto& row = table.rows.emplace_back();
    for (const Axis* axis : shown) row.push_back(axis->text(cell.config));
    row.insert(row.end(), {choice.equals.size() + 1 == group.size() ? "any" : name_of(best.wait),
                           !compared            ? "-"
                           : faster(best, base) ? as_change(best.speed.value / base.speed.value)
                                                : "no different",
                           compared && hungrier(base, best) ? rounded(base.cpu.value - best.cpu.value) : "-",
                           percent(std::min(cell[Metric::gpu_busy].value, 1.0)), name_of(cause_of(cell, quota)),
                           name_of(source_of(group))});
  }
  return table;
}

}  // namespace hostpace
