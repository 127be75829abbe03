// One thread's calls, or all of a process's, and how each of them repeats. Pure.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "job/repetition.hpp"

namespace hostpace {

class CallSequence {
 public:
  /// The event must outlive the sequence.
  void add(const preload::Event& event);

  [[nodiscard]] bool launches() const { return std::ranges::any_of(events_, &preload::Event::is_launch); }
  [[nodiscard]] bool waits() const { return waits_.between(0, events_.size()) > 0; }
  /// Without the waits.
  [[nodiscard]] double calls() const { return work_.between(0, events_.size()); }

  /// The calls that come at about one interval. They refer to this sequence, which is a part of `process`.
  [[nodiscard]] std::vector<Repetition> regular_calls(const CallSequence& process) const;
  /// How many different calls its usual interval holds.
  [[nodiscard]] int kinds_in(const Repetition& repetition) const;
  [[nodiscard]] double mean_calls(const Repetition& repetition) const;
  /// The share of its intervals that have exactly the commonest number of calls.
  [[nodiscard]] double sameness(const Repetition& repetition) const;

 private:
  /// Of the calls of some kind.
  class Count {
   public:
    void add(bool is_of_kind) { before_.push_back(before_.back() + (is_of_kind ? 1 : 0)); }
    [[nodiscard]] int between(std::size_t first, std::size_t last) const { return before_[last] - before_[first]; }
    [[nodiscard]] std::vector<double> in_intervals(std::span<const std::size_t> places) const;

   private:
    std::vector<int> before_{0};
  };

  [[nodiscard]] Repetition repetition(std::span<const std::size_t> places) const;
  /// Whether a short interval lacks what its usual one holds.
  [[nodiscard]] bool has_stub(const Repetition& repetition, const Count& held) const;

  std::vector<const preload::Event*> events_;
  Count work_;
  Count waits_;
  Count marks_;  ///< Waits and copies.
  Count batches_;
  Count results_;  ///< Downloads, and waits that are not just for an upload.
  std::unordered_map<std::uint32_t, std::vector<std::size_t>> places_;
};

}  // namespace hostpace
