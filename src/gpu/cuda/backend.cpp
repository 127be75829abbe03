#include "gpu/backend.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "gpu/cuda/lane.hpp"

namespace hostpace {
namespace cuda {
namespace {

// A card that drives a display has kernels killed after a few seconds, which also ends the process's use of it.
constexpr Duration longest_watched_kernel = 1500ms;
// A workload cannot be cut short, as a timed kernel can, and its size has a limit.
constexpr Duration longest_workload = 5ms;

std::optional<std::string> workload_refusal(const Config& config) {
  if (std::max(config.kernel, config.other_kernel) > longest_workload)
    return fmt::format("a workload's kernel may take at most {}; use --depth for more", to_text(longest_workload));
  if (config.graphs && (config.jitter > 0 || config.other_kernel > Duration{}))
    return "a graph cannot vary a workload's size; use --jitter 0 and no --other-kernel, or --work timed";
  return std::nullopt;
}

class CudaBackend final : public Backend {
 public:
  CudaBackend() : devices_(visible_devices()), ready_(devices_.size()) {
    for (const Device& device : devices_) cards_.push_back(device.card());
  }

  [[nodiscard]] BackendKind kind() const override { return BackendKind::cuda; }
  [[nodiscard]] std::span<const Card> cards() const override { return cards_; }
  [[nodiscard]] std::string description() const override { return "CUDA " + driver_version(); }

  [[nodiscard]] std::optional<std::string> refusal(const Config& config) const override {
    if (source(config) == Source::shared_card && config.driver == DriverKind::processes) {
      return "several processes would time-slice one card, which says nothing about several GPUs; use --backend "
             "emulated";
    }
    if (const std::size_t most = most_streams / streams_per_lane(config); turn_of(config.gpus - 1) >= most)
      return fmt::format("a card overlaps the kernels of at most {} workers; use --backend emulated", most);
    if (config.work != Work::timed) return workload_refusal(config);
    const bool too_long = std::max(config.kernel, config.other_kernel) * (1 + config.jitter) > longest_watched_kernel;
    for (int worker = 0; too_long && worker < config.gpus; ++worker) {
      const Device& device = devices_[index_of(worker)];
      if (device.attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) == 0) continue;
      return fmt::format("{} has a display watchdog; keep kernels under {}", device.card().name,
                         to_text(longest_watched_kernel));
    }
    return std::nullopt;
  }

  void prepare(const Config& config, std::span<const int> workers) override {
    std::map<std::size_t, std::size_t> streams;
    for (const int worker : workers) streams[index_of(worker)] = (turn_of(worker) + 1) * streams_per_lane(config);
    for (const auto& [index, count] : streams) {
      if (!ready_[index]) ready_[index] = std::make_unique<TimedCard>(devices_[index]);
      ready_[index]->prepare(traits_of(config.wait).flag, count);
    }
  }

  std::unique_ptr<Lane> open_lane(const Config& config, int worker, std::uint64_t seed) override {
    // One at a time, so that each times its copies and its workload alone.
    const std::scoped_lock alone{opening_};
    const TimedCard& card = *ready_[index_of(worker)];
    return std::make_unique<CudaLane>(card, turn_of(worker) * streams_per_lane(config),
                                      devices_[index_of((worker + 1) % config.gpus)], config, seed);
  }

  void cancel() override {
    for (const auto& card : ready_) {
      if (card) card->cancel();
    }
  }

 private:
  [[nodiscard]] std::size_t index_of(int worker) const {
    return static_cast<std::size_t>(card_of(worker) - cards_.data());
  }
  /// Which of its card's workers this is.
  [[nodiscard]] std::size_t turn_of(int worker) const { return static_cast<std::size_t>(worker) / cards_.size(); }

  std::vector<Device> devices_;
  std::vector<Card> cards_;
  std::vector<std::unique_ptr<TimedCard>> ready_;
  std::mutex opening_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Backend> open_cuda_backend() {
  // The driver reads this once, as it starts. It would otherwise give a card eight queues.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(cuda::most_streams).c_str(), 0);
  return std::make_unique<cuda::CudaBackend>();
}

}  // namespace hostpace
