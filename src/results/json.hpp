// JSON as hostpace writes and reads it, for result files and for other commands' output.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "input/error.hpp"
#include "results/estimate.hpp"
#include "results/result.hpp"

namespace hostpace {

using Json = nlohmann::ordered_json;

/// Indented, and ending in a newline. Bytes that are not UTF-8 are replaced.
std::string json_text(const Json& json);
/// Throws an InputError that names the file and the place.
Json parse_json(std::string_view text, const std::string& file);

/// The library's message, without its code in front.
std::string_view reason_of(const Json::exception& error);

/// Runs `read`, and turns a missing field, or one of the wrong type, into an InputError that names `place`.
template <class Read>
auto reading_json(std::string_view place, Read read) {
  try {
    return at_place(place, read);
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", place, reason_of(error));
  }
}

template <class Value, class Convert = std::identity>
Json or_null(const std::optional<Value>& value, Convert convert = {}) {
  return value ? Json(convert(*value)) : Json();
}
inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

void to_json(Json& json, const Estimate& estimate);
void from_json(const Json& json, Estimate& estimate);

Json findings_json(std::span<const Finding> findings);
/// Those of a file's top-level object.
std::vector<Finding> read_findings(const Json& json);

}  // namespace hostpace
