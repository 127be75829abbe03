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

}  // namespace hostpace
