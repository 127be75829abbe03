// Measuring the cards of this machine, and showing what they can do. This header needs no CUDA.
#pragma once

#include <functional>

#include "output/answer.hpp"
#include "output/chart.hpp"
#include "results/json.hpp"
#include "results/probe_result.hpp"

namespace hostpace::probe {

/// Throws NoGpu when there is none. A part that fails leaves a finding, and the others go on.
/// `on_progress` gets the share that is done.
ProbeResult probe_cards(const Request& request, const std::function<void(double)>& on_progress);

/// What the figures show: throttling, a narrow or shared link, each workload's limiter, the plateau and its waves.
void add_findings(ProbeResult& result);

/// A probe's result in every format.
/// It refers to the result.
Answer probe_answer(const ProbeResult& result);

/// A probed card's charts. Each has no series unless its part was measured.
/// The workloads under the ceilings that the same run measured.
Chart roofline_chart(const CardResult& card);
/// Of the link, by the size of a copy, or of stream-fp64, by blocks.
Chart sweep_chart(const CardResult& card, Part part);

Json probe_json(const ProbeResult& result);

/// Throws an InputError that names the file.
ProbeResult probe_from(const Json& json, const std::string& file);

}  // namespace hostpace::probe
