// A C++ job: Jacobi sweeps over a grid, and a residual that is read back after each round of them.
// It takes the options of the scripts beside it, and prints as they do.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>

#include "bench/jobs/check.cuh"

namespace {

constexpr int side = 4096;
constexpr int block = 256;

__global__ void sweep(const float* from, float* to, float* residual) {
  const int column = blockIdx.x * block + threadIdx.x;
  const int at = (blockIdx.y + 1) * side + column;
  if (column == 0 || column == side - 1) return;
  to[at] = (from[at - 1] + from[at + 1] + from[at - side] + from[at + side] + 1) / 4;
  if (at == side + side / 2) *residual = to[at] - from[at];
}

double now() { return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count(); }

float* zeros(std::size_t count) {
  float* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(float)));
  check(cudaMemset(memory, 0, count * sizeof(float)));
  return memory;
}

}  // namespace

int main(int argc, char** argv) {
  std::map<std::string, double> options{
      {"--seconds", 30}, {"--every", 1}, {"--gate", 0}, {"--rows", side - 2}, {"--sweeps", 10}};
  for (int word = 1; word + 1 < argc; word += 2) options.at(argv[word]) = std::stod(argv[word + 1]);

  float* from = zeros(side * side);
  float* to = zeros(side * side);
  float* residual = zeros(1);
  const int sweeps_per_step = static_cast<int>(options["--sweeps"]);
  const dim3 grid(side / block, static_cast<unsigned>(options["--rows"]));
  const auto step = [&] {
    for (int count = 0; count < sweeps_per_step; ++count, std::swap(from, to)) {
      sweep<<<grid, block>>>(from, to, residual);
    }
    float value = 0;
    check(cudaMemcpy(&value, residual, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  };

  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::printf("outputs %a\n", step());
  if (options["--gate"] != 0) std::getchar();
  const double start = now();
  double printed_at = start;
  for (long steps = 1, printed = 0; now() - start < options["--seconds"]; ++steps) {
    step();
    if (const double time = now(); time - printed_at >= options["--every"]) {
      std::printf("%.2f steps/s, step %ld at %.6f\n", (steps - printed) / (time - printed_at), steps, time);
      printed = steps;
      printed_at = time;
    }
  }
}
