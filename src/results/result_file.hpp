// The result file. Every format that was ever released must go on opening whole.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "results/result.hpp"

namespace hostpace {

inline constexpr int result_format = 1;

std::string result_text(const Result& result);

/// Both throw an InputError for a file that is cut short, foreign or of a newer format.
Result parse_result(std::string_view text, const std::string& file);
Result load_result(const std::filesystem::path& path);

}  // namespace hostpace
