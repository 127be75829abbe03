// The kernels' own logic, run on the host a thread at a time.
#pragma once

#include "kernels/ntt.hpp"
#include "kernels/permutations.hpp"

namespace hostpace::test {

inline void transform_block(const std::uint32_t* input, const ntt::Tree& tree, const ntt::LaterTwiddles& twiddles,
                            ntt::Quad* output) {
  ntt::Exchange exchange{};
  for (unsigned thread = 0; thread < block_threads; ++thread) ntt::first_pass(thread, input, tree, exchange);
  // Only a warp waits between the later passes, so each goes through both before the next one starts.
  for (unsigned warp = 0; warp < block_threads; warp += 32) {
    for (unsigned thread = warp; thread < warp + 32; ++thread) ntt::second_pass(thread, twiddles, exchange);
    for (unsigned thread = warp; thread < warp + 32; ++thread) ntt::third_pass(thread, twiddles, exchange, output);
  }
}

inline std::uint32_t permutations_total(int items, std::uint32_t threads, const permutations::Choices& choices) {
  permutations::Checksum checksum;
  for (std::uint32_t thread = 0; thread < threads; ++thread) permutations::generate(items, thread, choices, checksum);
  return checksum.total();
}

}  // namespace hostpace::test
