#include "bench/cards/exchanges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "bench/cards/observations.hpp"
#include "output/table.hpp"
#include "parts/catalogue.hpp"
#include "parts/fitting.hpp"
#include "parts/names.hpp"
#include "topology/load.hpp"

namespace hostpace::bench {
namespace {

constexpr std::size_t no_host = std::numeric_limits<std::size_t>::max();

const std::vector<std::string>& path_names() {
  static const std::vector<std::string> names{"nvlink", "peer", "host"};
  return names;
}

struct Exchange {
  std::size_t host;
  bool inferred;
  Ring ring;
  Bytes message;
  double seconds;

  [[nodiscard]] bool is_small() const { return message.count < 1 << 20; }
};

std::vector<Exchange> published_exchanges() {
  const cards::Catalogue catalogue = cards::load_catalogue();
  const toml::table data = data_file("all-reduce");
  const toml::array& hosts = *data["host"].as_array();
  std::vector<Exchange> all;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    const toml::table& host = *hosts[index].as_table();
    for (const toml::node& node : *host["results"].as_array()) {
      const toml::table& row = *node.as_table();
      const std::string path = row["path"].value_or("");
      const int gpus = row["gpus"].value_or(0);
      Topology machine =
          machine_of({.gpus = gpus,
                      .sockets = row["sockets"].value_or(1),
                      .switches = row["switches"].value_or(0),
                      .link = host["link"].value_or("gen4x16"),
                      .uplink = host["uplink"].value_or(""),
                      .keys = path == "nvlink" ? "nvlink = true" : fmt::format("p2p = {}", path == "peer")});
      if (path == "nvlink")
        machine = with_card(std::move(machine), cards::find_card(catalogue.cards, host["card"].value_or("")));
      all.push_back({index,
                     host["inferred"].value_or(false),
                     ring_of(machine, routes_of(machine), gpus),
                     {row["bytes"].value_or(std::uint64_t{})},
                     row["us"].value_or(0.0) * 1e-6});
    }
  }
  return all;
}

/// Halfway between the middle two, by ratio.
double middle(const std::vector<double>& values) {
  constexpr double above_half = 0.5001;
  return std::sqrt(quantile(values, 0.5) * quantile(values, above_half));
}

using ByHost = std::map<std::size_t, std::vector<double>>;

double usual_of(const ByHost& by_host) {
  std::vector<double> hosts;
  for (const auto& [host, values] : by_host) hosts.push_back(middle(values));
  return middle(hosts);
}

/// The median host's figure, and the range of all the rows, widened by `margin` each way.
Estimate spread_of(const ByHost& by_host, double margin) {
  std::vector<double> rows;
  for (const auto& [host, values] : by_host) rows.insert(rows.end(), values.begin(), values.end());
  return {usual_of(by_host), std::ranges::min(rows) / margin, std::ranges::max(rows) * margin};
}

/// Large messages give the share and small ones the latency, each less what the other accounts for.
void refine(RingFit& fit, Ring::Path path, const std::vector<Exchange>& rows) {
  constexpr double share_margin = 1.1;
  // Latencies also depend on how each was timed.
  constexpr double latency_margin = 1.5;
  PathFit& made = fit.paths.at(static_cast<std::size_t>(path));
  ByHost shares;
  ByHost far_shares;
  ByHost latencies;
  for (const Exchange& row : rows) {
    if (row.ring.path != path) continue;
    const double wire = wire_time(row.ring, row.message).count();
    const double factor = latency_factor(row.ring) * 1e-6;
    if (row.is_small()) {
      latencies[row.host].push_back((row.seconds - wire / made.share.value) / factor);
    } else {
      auto& of_host = (row.ring.crosses_sockets ? far_shares : shares)[row.host];
      of_host.push_back(wire / (row.seconds - factor * made.latency_us.value));
    }
  }
  if (!far_shares.empty()) fit.across_sockets = usual_of(far_shares) / usual_of(shares);
  for (const auto& [host, values] : far_shares) {
    for (const double share : values) shares[host].push_back(share / fit.across_sockets);
  }
  made.share = spread_of(shares, share_margin);
  made.share.high = std::min(made.share.high, 1.0);
  made.latency_us = latencies.empty() ? fit.of(Ring::Path::peer).latency_us : spread_of(latencies, latency_margin);
}

RingFit fit_rings(std::vector<Exchange> rows, std::size_t left_out) {
  constexpr int rounds = 3;
  std::erase_if(rows, [&](const Exchange& row) { return row.inferred || row.host == left_out; });
  RingFit fit;
  fit.paths.fill({.share = {1}});
  for (int round = 0; round < rounds; ++round) {
    for (const Ring::Path path : {Ring::Path::host, Ring::Path::peer, Ring::Path::nvlink}) refine(fit, path, rows);
  }
  return fit;
}

}  // namespace

Topology machine_of(const Layout& layout) {
  std::string text = fmt::format("{}\nsockets = {}\ncores_per_socket = 32\n", layout.keys, layout.sockets);
  if (layout.one_root_complex) text += "[[root_complex]]\nname = \"root\"\n";
  for (int hub = 0; hub < layout.switches; ++hub) {
    text +=
        fmt::format("[[switch]]\nname = \"hub{}\"\nlink = \"{}\"\non = \"{}\"\n", hub,
                    layout.uplink.empty() ? layout.link : layout.uplink, layout.one_root_complex ? "root" : "socket0");
  }
  for (int gpu = 0; gpu < layout.gpus; ++gpu) {
    text += fmt::format("[[gpu]]\nlink = \"{}\"\non = \"{}{}\"\n", layout.link, layout.switches > 0 ? "hub" : "socket",
                        gpu * std::max(layout.switches, layout.sockets) / layout.gpus);
  }
  return parse_description(text, "a published machine");
}

ExchangeAccuracy measure_exchanges() {
  const std::vector<Exchange> all = published_exchanges();
  ExchangeAccuracy accuracy{fit_rings(all, no_host)};
  const auto add_group = [&](std::string name, const std::function<bool(const Exchange&)>& belongs) {
    std::vector<double> errors;
    double inside = 0;
    for (const Exchange& row : all) {
      if (!belongs(row)) continue;
      const Estimate time = all_reduce_time(row.ring, row.message, fit_rings(all, row.host));
      errors.push_back(std::abs(time.value / row.seconds - 1));
      inside += time.low <= row.seconds && row.seconds <= time.high ? 1 : 0;
    }
    accuracy.groups.push_back(
        {std::move(name), errors.size(), middle(errors), inside / static_cast<double>(errors.size())});
  };
  const auto has_access = [](const Exchange& row) { return row.ring.path != Ring::Path::host; };
  add_group("with peer access", has_access);
  add_group("without", std::not_fn(has_access));
  add_group("all", [](const Exchange&) { return true; });
  for (const bool access : {true, false}) {
    for (const bool small : {false, true}) {
      add_group(fmt::format("{}, {}", access ? "with" : "without", small ? "small" : "large"),
                [&](const Exchange& row) { return has_access(row) == access && row.is_small() == small; });
    }
  }
  return accuracy;
}

std::string exchanges_report(const ExchangeAccuracy& accuracy) {
  Table groups{{{"each host left out"}, {"rows", true}, {"median error", true}, {"in the interval", true}}};
  for (const auto& group : accuracy.groups) {
    groups.rows.push_back({group.name, std::to_string(group.rows), fmt::format("{:.1f}%", group.median_error * 100),
                           percent(group.coverage)});
  }
  const auto text = [](const Estimate& fitted) {
    return fmt::format("{:.3g}, {:.3g}, {:.3g}", fitted.value, fitted.low, fitted.high);
  };
  Table fits{{{"path"}, {"share: usual, low, high"}, {"latency in us"}}};
  for (std::size_t path = 0; path < accuracy.fit.paths.size(); ++path)
    fits.rows.push_back(
        {path_names()[path], text(accuracy.fit.paths.at(path).share), text(accuracy.fit.paths.at(path).latency_us)});
  return terminal_table(groups) + "\n" + terminal_table(fits) +
         fmt::format("Across sockets, peers keep {:.3g} of that.\n", accuracy.fit.across_sockets);
}

}  // namespace hostpace::bench
