#include "gpu/backend.hpp"

namespace hostpace {

TimedShape timed_shape(const Config& config, std::uint64_t seed) {
  return {.length_ns = static_cast<std::uint64_t>(config.kernel.count()),
          .other_length_ns = static_cast<std::uint64_t>(config.other_kernel.count()),
          .launches_per_turn = static_cast<std::uint64_t>(config.phase) * static_cast<std::uint64_t>(config.depth),
          .seed = seed,
          .jitter = static_cast<float>(config.jitter)};
}

const Card* Backend::card_of(int worker) const {
  return cards().empty() ? nullptr : &cards()[static_cast<std::size_t>(worker) % cards().size()];
}

Source Backend::source(const Config& config) const {
  if (cards().empty()) return Source::emulated;
  return config.gpus <= std::ssize(cards()) ? Source::measured : Source::shared_card;
}

std::unique_ptr<Backend> open_backend(BackendKind kind) {
  if (kind == BackendKind::emulated) return open_emulated_backend("as asked");
  try {
#if HOSTPACE_CUDA
    return open_cuda_backend();
#else
    throw NoGpu{"this build has no CUDA support"};
#endif
  } catch (const NoGpu& absent) {
    if (kind == BackendKind::cuda) throw NoGpu{absent.what() + std::string{"; --backend emulated needs no GPU"}};
    return open_emulated_backend(absent.what());
  }
}

}  // namespace hostpace
