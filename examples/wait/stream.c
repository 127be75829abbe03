/* Waits for a CUDA stream. Only the include and the call differ from a program that uses cudaStreamSynchronize. */
#include <hostpace/sync.h>
#include <stdio.h>

int main(void) {
  const size_t size = (size_t)1 << 30;
  void* memory = NULL;
  cudaError_t error = cudaMalloc(&memory, size);
  for (int step = 0; step < 1000 && error == cudaSuccess; ++step) {
    cudaMemsetAsync(memory, step, size, NULL);
    error = hostpace_stream_synchronize(NULL);
  }
  puts(cudaGetErrorString(error));
  return error != cudaSuccess;
}
