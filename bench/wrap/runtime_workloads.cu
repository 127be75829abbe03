// A runtime-API program, for hostpace-bench-wrap. The protocol is in worker.hpp.
// A workload is "runtime-stream-N" or "runtime-copy-N": a kernel of N rounds, and the wait that ends the step.
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <string>

namespace {

constexpr int blocks = 128;
constexpr int threads = 128;

__global__ void scramble(unsigned* result, int rounds) {
  unsigned state = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 0; round < rounds; ++round) state = (state ^ state >> 15) * 0x2c1b3c6dU + 1;
  atomicAdd(result, state);
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::cerr << "runtime-workloads: " << cudaGetErrorString(error) << '\n';
  std::exit(EXIT_FAILURE);
}

struct Workload {
  Workload(const std::string& name, unsigned* result_on_device)
      : copies(name.starts_with("runtime-copy")),
        rounds(std::stoi(name.substr(name.rfind('-') + 1))),
        result(result_on_device) {}

  [[nodiscard]] unsigned download() const {
    unsigned value = 0;
    check(cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }

  void step() const {
    scramble<<<blocks, threads>>>(result, rounds);
    check(cudaGetLastError());
    copies ? static_cast<void>(download()) : check(cudaStreamSynchronize(nullptr));
  }

  [[nodiscard]] std::string repeat(double seconds) const {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu = std::clock();
    double steps = 0;
    double elapsed = 0;
    for (; elapsed < seconds; ++steps) {
      step();
      elapsed = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    }
    const double cpu_seconds = static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC;
    return std::to_string(steps / elapsed) + " " + std::to_string(cpu_seconds / elapsed);
  }

  bool copies;
  int rounds;
  unsigned* result;
};

}  // namespace

int main(int argc, char** argv) {
  unsigned* result = nullptr;
  check(cudaMalloc(&result, sizeof *result));
  check(cudaMemset(result, 0, sizeof *result));
  for (int index = 1; index < argc; ++index) {
    const Workload workload{argv[index], result};
    workload.step();
    std::cout << workload.download() << ' ';
  }
  std::cout << std::endl;

  std::string name;
  for (double warm_up = 0, window = 0; std::cin >> name >> warm_up >> window;) {
    const Workload workload{name, result};
    static_cast<void>(workload.repeat(warm_up));
    std::cout << workload.repeat(window) << std::endl;
  }
}
