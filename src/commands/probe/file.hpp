// A probe's result as JSON.
#pragma once

#include "results/json.hpp"
#include "results/probe_result.hpp"

namespace hostpace::probe {

Json probe_json(const ProbeResult& result);

/// Throws an InputError that names the file.
ProbeResult probe_from(const Json& json, const std::string& file);

}  // namespace hostpace::probe
