// Any paste gives a whole, symmetric topology, no matrix, or an InputError.
#include <cstdlib>

#include "input/error.hpp"
#include "topology/pinning.hpp"
#include "topology/routes.hpp"
#include "topology/smi_tree.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hostpace;
  std::optional<SmiMatrix> matrix;
  try {
    matrix = parse_smi_matrix({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  if (!matrix) return 0;
  const Topology topology = tree_of_matrix(std::move(*matrix));
  const std::size_t gpus = topology.gpus.size();
  if (routes_of(topology).slots.size() != gpus || worker_cpus(topology).size() != gpus) std::abort();
  for (std::size_t a = 0; a < gpus; ++a) {
    if (topology.parts.at(topology.gpus[a].part).kind != Part::Kind::gpu) std::abort();
    for (std::size_t b = 0; b < gpus; ++b) {
      const std::string& label = topology.links.at(a).at(b);
      if (label != topology.links[b][a] || (label == "X") != (a == b)) std::abort();
    }
  }
  return 0;
}
