// A module of kernels that fill a card, the stream that they run on, and checking what they wrote.
#pragma once

#include <array>
#include <map>
#include <stdexcept>

#include "gpu/cuda/api.hpp"
#include "kernels/pattern.hpp"

namespace hostpace::cuda {

/// The card finished, and what it wrote is not the right answer.
struct WrongResult : std::runtime_error {
  explicit WrongResult(std::string_view what);
};

struct Grid {
  std::uint32_t blocks;
  std::uint32_t threads = block_threads;
};
/// The fewest blocks that hold as many threads.
Grid grid_for(std::uint64_t threads);

class Kernels {
 public:
  /// The device must be bound. Its memory is filled and read in order with the stream's other work.
  Kernels(const Device& device, CUstream stream, const unsigned char* fatbin);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] CUstream stream() const { return stream_; }

  /// The arguments must have the sizes of the kernel's parameters; a CUdeviceptr stands for a pointer.
  template <class... Arguments>
  void launch(const std::string& name, Grid grid, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    HOSTPACE_CUDA_CALL(device_, cuLaunchKernel, function(name), grid.blocks, 1, 1, grid.threads, 1, 1, 0, stream_,
                       pointers.data(), nullptr);
  }

  /// Launches a kernel whose first parameter is a count of wrong results, and throws WrongResult if it finds any.
  template <class... Arguments>
  void check(const std::string& name, Grid grid, Arguments... arguments) {
    set(count_.get(), {sizeof(std::uint32_t)}, 0);
    launch("check_" + name, grid, count_.get(), arguments...);
    if (read<std::uint32_t>(count_.get()).front() != 0) throw WrongResult{"the " + name + " kernel"};
  }

  template <class Element>
  [[nodiscard]] std::vector<Element> read(CUdeviceptr from, std::size_t count = 1) const {
    std::vector<Element> elements(count);
    HOSTPACE_CUDA_CALL(device_, cuMemcpyDtoHAsync, elements.data(), from, count * sizeof(Element), stream_);
    finish();
    return elements;
  }

  void set(CUdeviceptr memory, Bytes size, unsigned char byte) const;
  /// So that an output that is never written cannot pass for a right one.
  void poison(CUdeviceptr memory, Bytes size) const { set(memory, size, 0xff); }
  void finish() const;
  /// How many blocks of a kernel the whole card runs at once.
  [[nodiscard]] std::uint32_t wave(const std::string& name, std::uint32_t threads = block_threads);

 private:
  CUfunction function(const std::string& name);

  const Device& device_;
  CUstream stream_;
  Owned<CUmodule> module_;
  Owned<CUdeviceptr> count_;
  std::map<std::string, CUfunction> functions_;
};

/// A power of two, of at least `least`, that the card's cache is too small to help with.
Bytes beyond_cache(const Device& device, Bytes least);

}  // namespace hostpace::cuda
