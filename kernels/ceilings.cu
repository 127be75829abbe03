// Kernels that do one thing as fast as a card can: move memory, or multiply and add.
#include "kernels/ceilings.hpp"
#include "kernels/grid.cuh"

using namespace hostpace;

namespace {

/// Each thread loads `Depth` times before it uses any. `pairs` is a whole number of blocks' shares.
template <int Depth, class Load, class Use>
__device__ void over_pairs(std::uint32_t pairs, Load load, Use use) {
#pragma unroll 1
  for (std::uint32_t first = blockIdx.x * blockDim.x * Depth + threadIdx.x; first < pairs;
       first += grid_threads() * Depth) {
    double2 loaded[Depth];
#pragma unroll
    for (int turn = 0; turn < Depth; ++turn) loaded[turn] = load(first + turn * blockDim.x);
#pragma unroll
    for (int turn = 0; turn < Depth; ++turn) use(first + turn * blockDim.x, loaded[turn]);
  }
}

__device__ double triad(double a, double b) { return fma(b, ceilings::triad_factor, a); }
__device__ std::uint32_t folded(double value) { return __double2loint(value) + __double2hiint(value); }

}  // namespace

// The three share their parameters, so that the host tunes and times them alike.
#define MEMORY_KERNEL(name)                                                                     \
  extern "C" __global__ void name(const double2* __restrict__ a, const double2* __restrict__ b, \
                                  double2* __restrict__ c, std::uint32_t pairs)

#define MEMORY_KERNELS(depth)                                                                               \
  MEMORY_KERNEL(copy_##depth) {                                                                             \
    over_pairs<depth>(pairs, [=](auto at) { return a[at]; }, [=](auto at, double2 x) { c[at] = x; });       \
  }                                                                                                         \
  MEMORY_KERNEL(triad_##depth) {                                                                            \
    const auto load = [=](auto at) {                                                                        \
      const double2 x = a[at], y = b[at];                                                                   \
      return double2{triad(x.x, y.x), triad(x.y, y.y)};                                                     \
    };                                                                                                      \
    over_pairs<depth>(pairs, load, [=](auto at, double2 x) { c[at] = x; });                                 \
  }                                                                                                         \
  MEMORY_KERNEL(read_##depth) {                                                                             \
    std::uint32_t sum = 0;                                                                                  \
    over_pairs<depth>(                                                                                      \
        pairs, [=](auto at) { return a[at]; }, [&](auto, double2 x) { sum += folded(x.x) + folded(x.y); }); \
    add_to(reinterpret_cast<std::uint32_t*>(c), sum);                                                       \
  }

MEMORY_KERNELS(1)
MEMORY_KERNELS(4)

extern "C" __global__ void check_copy(std::uint32_t* wrong, const double* c, Pattern a, Pattern) {
  add_to(wrong, c[grid_thread()] != a.at<double>(grid_thread()));
}

extern "C" __global__ void check_triad(std::uint32_t* wrong, const double* c, Pattern a, Pattern b) {
  add_to(wrong, c[grid_thread()] != triad(a.at<double>(grid_thread()), b.at<double>(grid_thread())));
}

/// Leaves the difference between the sum that was read, and the sum that is there.
extern "C" __global__ void check_read(std::uint32_t* wrong, const std::uint32_t* c, Pattern a, Pattern) {
  add_to(wrong, folded(a.at<double>(grid_thread())) - (grid_thread() == 0 ? *c : 0));
}

#define CHAINS_KERNEL(name, Number)                                                                          \
  extern "C" __global__ void __launch_bounds__(block_threads) name(Number* sums, int turns, Number addend) { \
    sums[grid_thread()] = ceilings::run_chains(threadIdx.x, turns, addend);                                  \
  }

CHAINS_KERNEL(fp32, float)
CHAINS_KERNEL(fp64, double)
CHAINS_KERNEL(int32, std::uint32_t)
CHAINS_KERNEL(int64, std::uint64_t)
