// The workloads that fill a card, with their arrays and their checks.
#pragma once

#include "gpu/cuda/kernels.hpp"
#include "kernels/ntt.hpp"
#include "kernels/permutations.hpp"
#include "kernels/stream.hpp"

namespace hostpace::cuda {

/// The module that workloads need.
Kernels workload_kernels(const Device& device, CUstream stream);
/// New memory that holds the pattern. `kernels` is that module.
Owned<CUdeviceptr> patterned(Kernels& kernels, Bytes size, Pattern pattern);

class Workload {
 public:
  virtual ~Workload() = default;

  /// The workload's usual size, in the units that `launch` takes.
  [[nodiscard]] virtual std::uint32_t usual_units() const = 0;
  /// `tally` is a TimedState that gets the kernel's running time, or 0.
  virtual void launch(std::uint32_t units, CUdeviceptr tally) = 0;
  /// Runs it at its usual size on a poisoned output. Throws WrongResult.
  virtual void check() = 0;
};

inline constexpr std::uint32_t most_units = 1U << 31;

/// Units are pairs of elements.
class StreamWorkload final : public Workload {
 public:
  explicit StreamWorkload(Kernels& kernels);
  /// Multiply-adds for each element, and the blocks that share the elements; without them, a thread takes one pair.
  void shape(int arithmetic, std::optional<std::uint32_t> blocks);
  [[nodiscard]] std::uint32_t wave() const { return kernels_.wave("stream"); }

  [[nodiscard]] std::uint32_t usual_units() const override { return stream_fp64::elements / 2; }
  void launch(std::uint32_t units, CUdeviceptr tally) override;
  void check() override;

 private:
  Kernels& kernels_;
  Bytes size_;
  Owned<CUdeviceptr> a_, b_, c_;
  stream_fp64::Window window_;
  int arithmetic_ = 1;
  std::optional<std::uint32_t> blocks_;
};

/// Units are transforms.
class NttWorkload final : public Workload {
 public:
  explicit NttWorkload(Kernels& kernels);

  [[nodiscard]] std::uint32_t usual_units() const override;
  void launch(std::uint32_t units, CUdeviceptr tally) override;
  void check() override;

 private:
  Kernels& kernels_;
  Bytes size_;
  Owned<CUdeviceptr> input_, output_, twiddles_;
  ntt::Tree first_twiddles_;
  std::uint32_t next_ = 0;
};

/// Units are threads, of 5040 permutations each. More than the usual number start again from the first.
class PermutationsWorkload final : public Workload {
 public:
  PermutationsWorkload(Kernels& kernels, int items);

  [[nodiscard]] std::uint32_t usual_units() const override;
  void launch(std::uint32_t units, CUdeviceptr tally) override;
  void check() override;

 private:
  Kernels& kernels_;
  int items_;
  Owned<CUdeviceptr> total_;
  permutations::Choices choices_;
};

/// A workload as a step's kernel, sized to take the cell's kernel length on an idle card.
class StepWork {
 public:
  /// Checks the workload's result, and sizes it. Throws if no size takes about `length`. The card must be idle.
  StepWork(const Device& device, CUstream stream, Work work, Duration length);

  /// As much work as takes `length`. Its running time is added to the TimedState at `tally`, if there is one.
  void launch(Duration length, std::optional<CUdeviceptr> tally);

 private:
  [[nodiscard]] Seconds time_units(double units);

  Kernels kernels_;
  std::unique_ptr<Workload> workload_;
  /// Keeping a tally takes a little time, so launches that do not count keep one too.
  Owned<CUdeviceptr> spare_tally_;
  double units_per_ns_ = 0;
};

}  // namespace hostpace::cuda
