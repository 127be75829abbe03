// JSON as hostpace writes and reads it, for result files and for other commands' output.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "results/estimate.hpp"

namespace hostpace {

using Json = nlohmann::ordered_json;

/// Indented, and ending in a newline. Bytes that are not UTF-8 are replaced.
std::string json_text(const Json& json);
/// Throws an InputError that names the file and the place.
Json parse_json(std::string_view text, const std::string& file);

void to_json(Json& json, const Estimate& estimate);
void from_json(const Json& json, Estimate& estimate);

}  // namespace hostpace
