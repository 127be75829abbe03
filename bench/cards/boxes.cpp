#include "bench/cards/boxes.hpp"

#include <fmt/format.h>

#include <boost/tokenizer.hpp>
#include <map>

#include "bench/cards/exchanges.hpp"
#include "bench/cards/observations.hpp"
#include "input/files.hpp"
#include "output/table.hpp"
#include "parts/catalogue.hpp"
#include "parts/fitting.hpp"
#include "parts/names.hpp"

namespace hostpace::bench {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<Row> rows_of(const std::filesystem::path& file) {
  const auto fields_of = [](const std::string& line) {
    const boost::tokenizer<boost::escaped_list_separator<char>> fields{line};
    return std::vector<std::string>{fields.begin(), fields.end()};
  };
  const auto lines = split(trimmed(read_input(file, {16 << 20})), '\n');
  const auto titles = fields_of(lines.at(0));
  std::vector<Row> rows;
  for (const std::string& line : std::span{lines}.subspan(1)) {
    const auto fields = fields_of(line);
    Row& row = rows.emplace_back();
    for (std::size_t column = 0; column < titles.size(); ++column) row[titles[column]] = fields.at(column);
  }
  return rows;
}

/// The runs state no layout, so each card is taken to have an x16 slot of its own.
Ring ring_of_run(const cards::Catalogue& catalogue, Row& run) {
  const int gpus = std::stoi(run["gpus"]);
  const std::string& joined = run["interconnect"];
  const Topology machine = with_card(machine_of({.gpus = gpus,
                                                 .link = joined == "pcie gen4" ? "gen4x16" : "gen5x16",
                                                 .keys = joined == "nvlink bridges" ? "nvlink = true" : ""}),
                                     cards::find_card(catalogue.cards, run["card"]));
  return hostpace::ring_of(machine, routes_of(machine), gpus);
}

struct ScalingErrors {
  std::vector<double> after, beside;
  int inside = 0, slower = 0;
};

}  // namespace

std::string copies_report() {
  Table table{{{"copies"}, {"GB/s a card, predicted", true}, {"published", true}, {"error", true}}};
  const toml::table data = data_file("copies");
  for (const toml::node& node : *data["copies"].as_array()) {
    const toml::table& row = *node.as_table();
    const int gpus = row["gpus"].value_or(1);
    const Routes routes = routes_of(machine_of({.gpus = gpus,
                                                .switches = row["switches"].value_or(0),
                                                .link = row["link"].value_or(""),
                                                .one_root_complex = row["one_root_complex"].value_or(false)}));
    // All copy at once, in the same direction, and the branches are alike.
    double predicted = routes.own_gbps(0, {});
    for (const std::size_t link : routes.slots[0].shared) {
      const auto users = std::ranges::count_if(
          routes.slots, [&](const Route& route) { return std::ranges::count(route.shared, link) > 0; });
      predicted = std::min(predicted, routes.links[link].gbps / static_cast<double>(users));
    }
    const double published = row["gbps"].value_or(0.0);
    table.rows.push_back({row["about"].value_or(""), rounded(predicted), rounded(published),
                          fmt::format("{:+.0f}%", (predicted / published - 1) * 100)});
  }
  return terminal_table(table);
}

std::string scaling_report(const std::filesystem::path& file) {
  // Below this share of a step, a run shows nothing of the exchange.
  constexpr double least_share = 0.03;
  // Even without an exchange, several cards lose about this much.
  constexpr double noise = 1.03;
  const cards::Catalogue catalogue = cards::load_catalogue();
  std::map<std::string, ScalingErrors> groups;
  for (Row& run : rows_of(file)) {
    if (run["gpus"] == "1") continue;
    const Ring ring = ring_of_run(catalogue, run);
    const Estimate exchange = all_reduce_time(ring, {std::stoull(run["gradient_bytes"])});
    const double batch = std::stod(run["batch_per_gpu"]);
    const double alone = batch / std::stod(run["throughput_1gpu"]);
    const double step = batch * ring.gpus / std::stod(run["throughput"]);
    const std::string path = ring.path == Ring::Path::host ? "host" : ring.path == Ring::Path::peer ? "peer" : "nvlink";
    ScalingErrors& group = groups[path + (exchange.value > alone * least_share ? ", 3% or more" : ", under 3%")];
    group.after.push_back(std::abs(step / (alone + exchange.value) - 1));
    group.beside.push_back(std::abs(step / std::max(alone, exchange.value) - 1));
    const bool slower = step > (alone + exchange.high) * noise;
    group.slower += slower ? 1 : 0;
    group.inside += !slower && step * noise >= std::max(alone, exchange.low) ? 1 : 0;
  }
  Table table{{{"path, and the exchange's share of a step"},
               {"runs", true},
               {"no overlap: median", true},
               {"90th", true},
               {"full overlap: median", true},
               {"90th", true},
               {"in the range", true},
               {"slower", true}}};
  for (const auto& [name, group] : groups) {
    table.rows.push_back({name, std::to_string(group.after.size()), percent(quantile(group.after, 0.5)),
                          percent(quantile(group.after, 0.9)), percent(quantile(group.beside, 0.5)),
                          percent(quantile(group.beside, 0.9)), std::to_string(group.inside),
                          std::to_string(group.slower)});
  }
  return terminal_table(table);
}

}  // namespace hostpace::bench
