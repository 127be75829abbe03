// A machine with its parts, as the model sees it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "experiment/config.hpp"
#include "model/all_reduce.hpp"
#include "parts/card.hpp"

namespace hostpace {

/// The default is a plain box: whatever GPUs and whole cores a cell asks for, each GPU on a gen4x16 link of its own.
struct Box {
  std::optional<int> cpus;
  std::optional<int> whole_cores;  ///< CPUs beyond these are SMT siblings.
  Routes routes;
  std::string name = "a plain box";
  /// That the routes come from. Without one, exchanges take `path`, and over NVLink go at `nvlink_gbps`.
  std::shared_ptr<const Topology> topology;
  Ring::Path path = Ring::Path::host;
  double nvlink_gbps = 0;

  /// A kernel's time here over its time on the card that the step was timed on, and the same for the CPU.
  Estimate kernel_stretch{1, 1, 1};
  Estimate host_stretch{1, 1, 1};
  /// The speed of that CPU, where the step records it.
  double timed_cpu_speed = 0;
  /// Which of their values to predict with, and of an exchange's time.
  double Estimate::* end = &Estimate::value;
};

Box box_of(const Topology& topology);
/// With that card's own link, peer access, and NVLink if it comes on a board with others.
Box plain_box(const cards::Spec& card);

/// The links of the first `gpus` cards, where they are known.
std::vector<Link> links_in_use(const Box& box, int gpus);

Ring ring_in(const Box& box, const Config& config);

}  // namespace hostpace
