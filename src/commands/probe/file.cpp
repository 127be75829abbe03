// A probe's result as JSON.
#include "commands/probe/probe.hpp"
#include "input/error.hpp"
#include "results/json.hpp"

namespace hostpace::probe {
namespace {

Json figure_json(const Figure& figure) {
  const auto range = [](Range ends) { return Json{{"least", ends.least}, {"most", ends.most}}; };
  const auto roofline = [](const Roofline& place) {
    return Json{{"limiter", name_of(place.limiter)},
                {"operations_per_byte", place.operations_per_byte},
                {"share", place.share}};
  };
  const Conditions& seen = figure.conditions;
  return {{"part", name_of(figure.part)},
          {"name", figure.name},
          {"at", or_null(figure.at)},
          {"unit", figure.unit},
          {"estimate", figure.estimate},
          {"detail", figure.detail},
          {"roofline", or_null(figure.roofline, roofline)},
          {"sm_mhz", or_null(seen.sm_mhz, range)},
          {"memory_mhz", or_null(seen.memory_mhz, range)},
          {"watts", or_null(seen.watts, range)},
          {"performance_state", or_null(seen.performance_state, range)},
          {"throttle_reasons", seen.throttle_reasons}};
}

Json card_json(const CardResult& card) {
  const auto link = [](Link given) { return to_text(given); };
  return {{"name", card.name},
          {"bus_id", card.bus_id},
          {"compute_capability", card.compute_capability},
          {"multiprocessors", card.multiprocessors},
          {"memory_bytes", card.memory.count},
          {"cache_bytes", card.cache.count},
          {"rated_mhz", card.rated_mhz},
          {"rated_gbps", card.rated_gbps},
          {"watts_limit", or_null(card.watts_limit)},
          {"link", or_null(card.link, link)},
          {"best_link", or_null(card.best_link, link)},
          {"wave_blocks", card.wave},
          {"figures", mapped(card.figures, figure_json)}};
}

/// Rates and sizes are divided by, so none may be zero.
template <class Number>
Number positive(const Json& json, const char* key) {
  constexpr double least = 1e-3;
  constexpr double most = std::is_same_v<Number, int> ? 1e6 : 1e15;
  return static_cast<Number>(
      at_place(key, [&] { return parse_number(json.at(key).dump(), std::is_integral_v<Number> ? 1 : least, most); }));
}

Figure figure_from(const Json& json) {
  const auto range = [&](const char* key) {
    const Json ends = json.value(key, Json{});
    return ends.is_null() ? std::nullopt : std::optional{Range{ends.at("least"), ends.at("most")}};
  };
  Figure figure{parse_name<Part>("part", json.at("part").get<std::string>()),
                json.at("name"),
                json.at("unit"),
                json.at("estimate"),
                json.value("detail", ""),
                {range("sm_mhz"), range("memory_mhz"), range("watts"), range("performance_state"),
                 json.value("throttle_reasons", std::set<std::string>{})}};
  if (figure.part != Part::latency)
    at_place(in_quotes(figure.name), [&] { positive<double>(json.at("estimate"), "value"); });
  if (!json.at("at").is_null()) figure.at = positive<std::uint64_t>(json, "at");
  if (const Json place = json.value("roofline", Json{}); !place.is_null()) {
    const Json& intensity = place.at("operations_per_byte");
    figure.roofline = {parse_name<Resource>("limiter", place.at("limiter").get<std::string>()),
                       intensity.is_null() ? std::numeric_limits<double>::infinity() : intensity.get<double>(),
                       place.at("share")};
  }
  return figure;
}

CardResult card_from(const Json& json) {
  CardResult card{.name = json.at("name"),
                  .bus_id = json.at("bus_id"),
                  .compute_capability = json.at("compute_capability"),
                  .multiprocessors = positive<int>(json, "multiprocessors"),
                  .memory = {positive<std::uint64_t>(json, "memory_bytes")},
                  .cache = {positive<std::uint64_t>(json, "cache_bytes")},
                  .rated_mhz = positive<double>(json, "rated_mhz"),
                  .rated_gbps = positive<double>(json, "rated_gbps")};
  if (!json.at("watts_limit").is_null()) card.watts_limit = positive<double>(json, "watts_limit");
  for (const auto& [key, link] : {std::pair{"link", &card.link}, {"best_link", &card.best_link}}) {
    if (!json.value(key, Json{}).is_null()) *link = parse_link(json[key].get<std::string>());
  }
  card.wave = json.value("wave_blocks", 0U);
  for (const Json& figure : json.at("figures")) card.figures.push_back(figure_from(figure));
  return card;
}

}  // namespace

Json probe_json(const ProbeResult& result) {
  Json json = file_heading(FileKind::probe);
  json.update({{"source", name_of(Source::measured)},
               {"driver", result.driver},
               {"cards", mapped(result.cards, card_json)},
               {"findings", findings_json(result.findings)}});
  return json;
}

ProbeResult probe_from(const Json& json, const std::string& file) {
  if (kind_of_file(json, file) != FileKind::probe)
    throw InputError("{}: not a probe's result; save one with hostpace probe --json FILE", file);
  return reading_json(file, [&] {
    return ProbeResult{json.value("driver", ""), mapped(json.at("cards"), card_from), read_findings(json)};
  });
}

}  // namespace hostpace::probe
