#include "results/json.hpp"

namespace hostpace {
namespace {

/// Unset if the field is absent, or has a value that a later version added.
template <class Enum>
std::optional<Enum> named_field(const Json& json, const char* key) {
  const auto found = std::ranges::find(names_of<Enum>, json.value(key, Json()), [](auto& name) { return Json(name); });
  if (found == names_of<Enum>.end()) return std::nullopt;
  return static_cast<Enum>(found - names_of<Enum>.begin());
}

/// Version 0.1 wrote no weights.
Weight weight_by_kind(const std::string& kind) {
  for (const char* grave : {"incomplete", "failed", "refused", "outside-cpu", "throttled", "one-trial"}) {
    if (kind == grave) return Weight::warning;
  }
  return Weight::usual;
}

}  // namespace

Json findings_json(std::span<const Finding> findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& json = list.emplace_back(Json{{"kind", finding.kind},
                                        {"text", finding.text},
                                        {"fix", finding.fix},
                                        {"source", or_null(finding.source, name_of<Source>)},
                                        {"weight", name_of(finding.weight)}});
    if (finding.cause || finding.kind == "verdict") json["cause"] = or_null(finding.cause, name_of<Cause>);
  }
  return list;
}

std::vector<Finding> read_findings(const Json& json) {
  std::vector<Finding> findings;
  for (const Json& each : json.value("findings", Json::array())) {
    findings.push_back({each.at("kind"), each.at("text"), each.value("fix", ""), named_field<Source>(each, "source"),
                        named_field<Cause>(each, "cause"),
                        named_field<Weight>(each, "weight").value_or(weight_by_kind(each.at("kind")))});
  }
  return findings;
}

}  // namespace hostpace
