#include "bench/cards/observations.hpp"

#include "input/files.hpp"
#include "parts/catalogue.hpp"
#include "parts/names.hpp"

namespace hostpace::bench {
namespace {

void add_pairs_of_last(Observations& made, std::size_t first_of_suite) {
  const std::size_t to = made.entries.size() - 1;
  const auto& after = made.entries[to].rates;
  for (std::size_t from = first_of_suite; from < to; ++from) {
    const auto& before = made.entries[from].rates;
    std::vector<double> ratios;
    for (std::size_t test = 0; test < after.size(); ++test) {
      if (before.at(test) > 0 && after[test] > 0) ratios.push_back(after[test] / before[test]);
    }
    if (!ratios.empty()) made.pairs.push_back({from, to, std::log(geometric_mean(ratios))});
  }
}

}  // namespace

toml::table data_file(const std::string& name) {
  const auto path = std::filesystem::path{HOSTPACE_CARD_DATA} / (name + ".toml");
  return parse_toml(read_input(path, {1 << 20}), path);
}

Observations observations_of(const cards::Catalogue& catalogue, const std::string& file, const std::string& work) {
  const toml::table data = data_file(file);
  Observations made;
  for (const toml::node& node : *data["suite"].as_array()) {
    const toml::table& suite = *node.as_table();
    if (suite["work"] != work) continue;
    auto model =
        cards::parse_language_model(suite["parameters"].value<std::string>(), suite["weights"].value<std::string>());
    model.bytes = suite["gb"].value_or(0.0) * 1e9;
    const std::size_t first = made.entries.size();
    for (const auto& [card, rates] : *suite["rates"].as_table()) {
      made.entries.push_back({cards::find_card(catalogue.cards, card.str()), model});
      for (const toml::node& rate : *rates.as_array()) made.entries.back().rates.push_back(rate.value_or(0.0));
      add_pairs_of_last(made, first);
    }
  }
  return made;
}

}  // namespace hostpace::bench
