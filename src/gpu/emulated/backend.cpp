#include "gpu/emulated/backend.hpp"

#include "gpu/emulated/lane.hpp"

namespace hostpace {
namespace {

class EmulatedBackend final : public Backend {
 public:
  explicit EmulatedBackend(std::string reason) : reason_(std::move(reason)) {}

  [[nodiscard]] BackendKind kind() const override { return BackendKind::emulated; }
  [[nodiscard]] std::span<const Card> cards() const override { return {}; }
  [[nodiscard]] std::string description() const override { return "emulated GPUs (" + reason_ + ")"; }
  [[nodiscard]] std::optional<std::string> refusal(const Config& /*config*/) const override { return std::nullopt; }

  void prepare(const Config& /*config*/, std::span<const int> /*workers*/) override {
    if (!interrupts_) interrupts_.emplace();
    cancelled_ = false;
  }
  std::unique_ptr<Lane> open_lane(const Config& config, int /*worker*/, std::uint64_t seed) override {
    return std::make_unique<emulated::EmulatedLane>(config, seed, *interrupts_, cancelled_);
  }
  void cancel() override { cancelled_ = true; }

 private:
  std::string reason_;
  std::optional<emulated::InterruptThread> interrupts_;
  std::atomic<bool> cancelled_{false};
};

}  // namespace

std::unique_ptr<Backend> open_emulated_backend(std::string reason) {
  return std::make_unique<EmulatedBackend>(std::move(reason));
}

}  // namespace hostpace
