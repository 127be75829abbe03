#include "commands/advise/evidence.hpp"

namespace hostpace {

CellGroup Evidence::sweep(std::string_view name) const {
  return filtered(group_of(result.cells),
                  [&](const CellResult* cell) { return cell->sweep == name && cell->has_figures(); });
}

std::span<const SeenCard> Evidence::cards() const {
  return std::span{seen.cards}.first(std::min<std::size_t>(seen.cards.size(), usual.config.gpus));
}

const SeenCard* Evidence::contested_card() const {
  for (const SeenCard& card : cards()) {
    if (card.others_use) return &card;
  }
  return nullptr;
}

Finding finding_on(const CellResult& cell, std::string kind, const std::string& text, std::string fix) {
  return {std::move(kind), text, std::move(fix), cell.source};
}

bool clearly_faster(const CellResult& a, const CellResult& b) {
  return clearly_above(a[Metric::steps_per_s], b[Metric::steps_per_s], least_difference);
}

std::string speed_change(const CellResult& from, const CellResult& to) {
  const Estimate change = ratio(to[Metric::steps_per_s], from[Metric::steps_per_s]);
  if (!clearly_faster(from, to) && !clearly_faster(to, from)) {
    return "no clear change in throughput" +
           (change.has_interval() ? " (noise ±" + percent(change.half_width()) + ")" : "");
  }
  return change_in(change.value, "throughput");
}

}  // namespace hostpace
