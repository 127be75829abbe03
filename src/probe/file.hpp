// A probe's result as JSON.
#pragma once

#include <filesystem>

#include "probe/result.hpp"

namespace hostpace::probe {

std::string probe_text(const ProbeResult& result);
/// The cards of a saved probe, with their figures but not the conditions. Throws an InputError.
std::vector<CardResult> load_probed_cards(const std::filesystem::path& path);

}  // namespace hostpace::probe
