#include "gpu/backend.hpp"

#include <fmt/ranges.h>

#include "gpu/emulated/lane.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

class EmulatedBackend final : public Backend {
 public:
  explicit EmulatedBackend(std::string reason) : reason_(std::move(reason)) {}
  explicit EmulatedBackend(const Topology& machine)
      : routes_(routes_of(machine)), imitated_({machine.name, static_cast<int>(machine.gpus.size())}) {
    reason_ =
        routes_.assumptions.empty() ? "as asked" : fmt::format("assuming {}", fmt::join(routes_.assumptions, "; "));
  }

  [[nodiscard]] BackendKind kind() const override { return BackendKind::emulated; }
  [[nodiscard]] std::span<const Card> cards() const override { return {}; }
  [[nodiscard]] std::string description() const override { return "emulated GPUs (" + reason_ + ")"; }
  [[nodiscard]] std::optional<std::string> refusal(const Config& config) const override {
    if (config.work != Work::timed) return "an emulated GPU runs no workload; use --work timed";
    if (!imitated_) return std::nullopt;
    if (config.gpus > imitated_->gpus) return imitated_->name + " has only " + counted(imitated_->gpus, "GPU");
    if (config.uses_links() && config.driver == DriverKind::processes)
      return "emulated processes cannot share the links of a --machine; use --driver threads, or `hostpace plan`";
    return std::nullopt;
  }
  [[nodiscard]] std::optional<Imitated> imitated() const override { return imitated_; }

  void prepare(const Config& config, std::span<const int> /*workers*/) override {
    if (!interrupts_) interrupts_.emplace();
    links_.emplace(routes_);
    queues_ = std::vector<std::atomic<Clock::time_point>>(config.gpus);
    cancelled_ = false;
  }
  std::unique_ptr<Lane> open_lane(const Config& config, int worker, std::uint64_t seed) override {
    return std::make_unique<emulated::EmulatedLane>(config, worker, seed, *interrupts_, *links_, queues_.at(worker),
                                                    cancelled_);
  }
  void cancel() override { cancelled_ = true; }

 private:
  std::string reason_;
  Routes routes_;
  std::optional<Imitated> imitated_;
  std::optional<emulated::Links> links_;
  std::vector<std::atomic<Clock::time_point>> queues_;
  std::optional<emulated::InterruptThread> interrupts_;
  std::atomic<bool> cancelled_{false};
};

}  // namespace

std::unique_ptr<Backend> open_emulated_backend(std::string reason) {
  return std::make_unique<EmulatedBackend>(std::move(reason));
}

std::unique_ptr<Backend> open_emulated_backend(const Topology& machine) {
  if (machine.gpus.empty()) throw InputError("{} has no NVIDIA GPU, and so no links to imitate", machine.name);
  return std::make_unique<EmulatedBackend>(machine);
}

}  // namespace hostpace
