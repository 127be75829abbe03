#include "model/step_shape.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hostpace {
namespace {

// To wake the second thread, or be woken by it. The delay on an idle core is that of PyTorch steps on an H200 host.
constexpr Micros handing_over = 5;
constexpr Micros handing_to_idle_core = 20;

Micros slept(Micros asked) { return asked > 0 ? asked + oversleep : 0; }

/// Follows a thread that has its core to itself, and its two streams, through a step's operations.
class Timeline {
 public:
  Timeline(const Config& config, const Timings& timings, const HostCosts& costs)
      : config_(config),
        timings_(timings),
        costs_(costs),
        kernel_(as_micros(config.kernel)),
        runs_ahead_(steps_ahead(config) > 0) {
    const Micros on_card = (kernel_ + costs.gap(config.graphs)) * config.depth / std::max(config.waits, 1);
    first_call_ = costs.first_call(on_card) * timings.slowdown;
    others_locks_ = (CudaCosts::launching_cores(config) - 1) * costs.launch_lock * timings.slowdown;
  }

  /// The sums over one more step.
  StepShape follow(std::span<const Operation> operations) {
    sums_ = {};
    const Micros thread_before = now_;
    const Micros card_before = kernels_end_;
    for (const Operation& operation : operations) perform(operation);
    const Micros length = std::max(now_ - thread_before, runs_ahead_ ? kernels_end_ - card_before : 0);
    sums_.away = length - sums_.host;
    sums_.parts.front().before += std::exchange(part_, {}).before;
    return sums_;
  }

  /// Whether a pageable copy made the thread wait for its stream.
  [[nodiscard]] bool was_held() const { return was_held_; }

 private:
  void perform(const Operation& operation) {
    switch (operation.kind) {
      case Operation::Kind::take_batch:
        if (config_.loaders > 0) return;
        (runs_ahead_ ? now_ : sums_.asleep) += slept(as_micros(config_.loader_wait));
        return compute(as_micros(config_.loader_work) * timings_.slowdown);
      case Operation::Kind::hidden_work:
        if (has_kernels_) sums_.trailing += as_micros(operation.cpu) * timings_.slowdown;
        [[fallthrough]];
      case Operation::Kind::host_work:
        return compute(as_micros(operation.cpu) * timings_.slowdown);
      case Operation::Kind::upload:
        return copy(config_.upload, true);
      case Operation::Kind::launch:
        return launch(operation);
      case Operation::Kind::exchange:
        call(config_.graphs);
        return enqueue(copies_end(), timings_.exchange, costs_.gap(config_.graphs));
      case Operation::Kind::hand_over:
        ++part_.hand_overs;
        return compute((handing_over + handing_to_idle_core * config_.second_threads_apart()) * timings_.slowdown);
      case Operation::Kind::download:
        return copy(config_.download, false);
      case Operation::Kind::join:
        kernels_end_ = std::max(kernels_end_, second_stream_end_);
        return;
      case Operation::Kind::wait:
        return wait();
      case Operation::Kind::fetch:
        copy(config_.download, false);
        return wait();
    }
  }

  Micros& copies_end() { return config_.overlap ? second_stream_end_ : kernels_end_; }

  void spend(Micros cpu, Micros& sum) {
    now_ += cpu;
    sum += cpu;
    (part_began_ ? part_.after : part_.before) += cpu;
    if (has_kernels_) sums_.hidden += cpu;
  }
  void compute(Micros cpu) { spend(cpu, has_kernels_ ? sums_.issue : sums_.host); }

  /// A graph is one call for all that lies between two waits.
  void call(bool in_graph) {
    if (in_graph && std::exchange(graph_launched_, true)) return;
    spend(std::exchange(has_called_, true) ? costs_.queued_launch * timings_.slowdown : first_call_, sums_.issue);
  }

  void note_queued() {
    if (!part_began_) part_began_ = std::max(now_, kernels_end_);
    part_.launching += std::exchange(part_.after, 0);
  }

  void end_part(Micros seen_at) {
    if (!part_began_) return;
    part_.queued = std::max(seen_at - *std::exchange(part_began_, std::nullopt), 0.0);
    sums_.parts.push_back(std::exchange(part_, {}));
  }

  void enqueue(Micros& stream_end, Micros length, Micros gap) {
    note_queued();
    stream_end = std::max(now_, stream_end + gap) + length;
  }

  void launch(const Operation& operation) {
    const Micros work = as_micros(operation.cpu) * timings_.slowdown;
    const Micros gap = costs_.gap(config_.graphs);
    const int later = operation.kernels - 1;
    compute(work);
    call(config_.graphs);
    enqueue(kernels_end_, kernel_ + later * (gap + kernel_), gap);
    has_kernels_ = true;
    if (config_.graphs) return;
    // Launches overlap the kernels before them, unless those are the shorter.
    compute(later * std::hypot(work + costs_.queued_launch * timings_.slowdown, others_locks_));
    note_queued();
    kernels_end_ = std::max(kernels_end_, now_ + kernel_);
  }

  void copy(Bytes size, bool up) {
    const auto bytes = static_cast<double>(size.count);
    const Micros on_link = timings_.copies * bytes / static_cast<double>(config_.upload.count + config_.download.count);
    call(false);
    if (config_.host_memory == HostMemory::pinned)
      return enqueue(copies_end(), CudaCosts::copy_start + on_link, costs_.kernel_gap);

    // The CPU fills one buffer while the link empties another, so only the first buffer's worth of the quicker counts.
    const Micros staging = bytes / costs_.staged_bytes_per_us * timings_.slowdown;
    const double first_buffer = std::min(1.0, static_cast<double>(CudaCosts::staging_buffer.count) / bytes);
    const bool holds_thread = !up || size > CudaCosts::staging_buffer;
    enqueue(copies_end(),
            CudaCosts::copy_start + std::max(staging, on_link) + std::min(staging, on_link) * first_buffer,
            costs_.kernel_gap);
    if (holds_thread && !config_.overlap) {
      was_held_ = true;
      has_kernels_ = false;
    }
    compute(staging);
    if (!holds_thread) return;
    const Micros returns = copies_end() - (up ? on_link * first_buffer : 0);
    now_ = std::max(now_, returns);
    if (up && !config_.overlap) end_part(returns);
  }

  void wait() {
    has_called_ = graph_launched_ = false;
    // A pageable upload returns with its last buffer still on the link.
    if (!part_began_ && kernels_end_ > now_) note_queued();
    end_part(kernels_end_ + (runs_ahead_ ? 0 : CudaCosts::round_trip));
    if (!runs_ahead_) {
      now_ = std::max(now_, kernels_end_) + CudaCosts::round_trip;
      has_kernels_ = false;
    }
    spend(costs_.synchronize * timings_.slowdown, sums_.issue);
  }

  const Config& config_;
  const Timings& timings_;
  const HostCosts& costs_;
  Micros kernel_;
  bool runs_ahead_;
  Micros first_call_;
  /// How long the process's other threads hold the driver for a launch each. Launches come no closer than that.
  Micros others_locks_;

  Micros now_ = 0;
  Micros kernels_end_ = 0;
  Micros second_stream_end_ = 0;
  bool has_called_ = false;
  bool graph_launched_ = false;
  bool has_kernels_ = false;
  bool was_held_ = false;
  StepShape sums_;
  StepPart part_;
  std::optional<Micros> part_began_;  ///< On the card.
};

}  // namespace

StepShape step_shape(const Config& config, std::span<const Operation> operations, const Timings& timings,
                     const HostCosts& costs) {
  Timeline timeline{config, timings, costs};
  StepShape step = timeline.follow(operations);
  if (const int ahead = steps_ahead(config); ahead > 0) {
    // The first step found the card idle, and the rest do not.
    step = timeline.follow(operations);
    if (!timeline.was_held()) step.cushion = ahead * step.length();
  }
  if (config.sleeps_for_threads()) step.asleep += slept(as_micros(config.thread_wait) * timings.slowdown);
  step.asleep *= config.gpus_per_thread();
  step.waits = std::max(config.waits, 1);
  const Micros kernels = (as_micros(config.kernel) + costs.gap(config.graphs)) * config.depth;
  step.card_share = (config.overlap ? std::max(kernels, timings.copies) : kernels + timings.copies) /
                    sum_of(step.parts, &StepPart::queued);
  for (Micros* time : {&step.host, &step.away, &step.issue, &step.hidden, &step.trailing}) *time /= step.waits;
  step.spread = as_micros(config.kernel) * config.jitter * std::sqrt(1.0 * config.depth / step.waits);
  if (config.driver == DriverKind::single) step.host += (config.gpus - 1) * step.cpu();
  return step;
}

}  // namespace hostpace
