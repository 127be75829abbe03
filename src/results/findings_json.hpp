#pragma once

#include <span>

#include "results/json.hpp"
#include "results/result.hpp"

namespace hostpace {

inline Json findings_json(std::span<const Finding> findings) {
  Json list = Json::array();
  for (const auto& [kind, text, fix] : findings) list.push_back({{"kind", kind}, {"text", text}, {"fix", fix}});
  return list;
}

/// Those of a file's top-level object.
inline std::vector<Finding> read_findings(const Json& json) {
  std::vector<Finding> findings;
  for (const Json& finding : json.value("findings", Json::array()))
    findings.push_back({finding.at("kind"), finding.at("text"), finding.value("fix", "")});
  return findings;
}

}  // namespace hostpace
