#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "system/host.hpp"

namespace hostpace {
namespace {

// The work is like an interpreter's: branches that are hard to foresee, and loads from the second-level cache.
constexpr std::uint32_t table_words = 1 << 16;
constexpr int operations_in_round = 50'000;
// A round is much shorter than a scheduler's slice, so the quickest of many had the core to itself.
constexpr int speed_rounds = 500;

// With this, an Emerald Rapids Xeon gets the catalogue's figure.
constexpr double points_times_round_seconds = 0.215;

std::uint32_t scrambled(std::uint32_t value) { return (value ^ value >> 15) * 0x2c1b3c6dU + 0x297a2d39U; }

std::uint32_t interpret(std::uint32_t* table, std::uint32_t seed) {
  std::uint32_t sum = seed;
  for (int done = 0; done < operations_in_round; ++done) {
    seed = scrambled(seed);
    std::uint32_t& word = table[seed >> 16];
    if ((word & 3) == 0) {
      sum += table[word >> 16];
    } else if ((seed & 0x700) == 0) {
      word = scrambled(word + sum);
    } else {
      sum = scrambled(sum ^ word);
    }
  }
  return sum;
}

}  // namespace

double measured_cpu_speed() {
  std::vector<std::uint32_t> table(table_words);
  // Volatile, so that the work is really done.
  volatile std::uint32_t state = 1;
  for (std::uint32_t& word : table) {
    word = scrambled(state);
    state = word;
    word ^= word >> 16;
  }
  auto quickest = std::chrono::duration<double>::max();
  for (int round = 0; round < speed_rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    state = interpret(table.data(), state);
    quickest = std::min<std::chrono::duration<double>>(quickest, std::chrono::steady_clock::now() - start);
  }
  return points_times_round_seconds / quickest.count();
}

}  // namespace hostpace
