// What is counted in the steps that were found.
#include "tests/job/script.hpp"

namespace hostpace::test {

TEST_CASE("a thread that waits inside a pageable copy is judged by that copy, and not by the brief wait after it") {
  Script script;
  for (int step = 0; step < 10; ++step) {
    script.kernels(1, 3);
    Event& copy = script.call(Deed::download, 50, 2ms);
    copy.holds_host = copy.pageable = true;
    copy.amount = 4096;
    copy.cpu = copy.length / 20;
    script.wait(3us);
    script.events.back().cpu = 3000;
  }
  const StepCounts counts = script.counts();
  CHECK(counts.waiting_cpu == Approx(0.05).margin(0.01));
  CHECK(counts.staged_in_waits == counts.steps * 4096);
}

TEST_CASE("a wait for an upload alone has no share of the kernels") {
  Script script;
  for (int step = 0; step < 10; ++step) {
    script.call(Deed::upload, 50);
    script.wait(200us);
    script.kernels(1, 3);
    script.wait(2ms);
  }
  const StepCounts counts = script.counts();
  CHECK(std::ranges::count(counts.awaited, 0s) >= counts.steps - 1);
  CHECK(std::ranges::count_if(counts.awaited, [](Seconds time) { return time > 2ms; }) == counts.steps);
}

TEST_CASE("each further value that a step reads is a wait for no kernels") {
  const bool is_pageable = GENERATE(false, true);
  Script script;
  for (int step = 0; step < 10; ++step) {
    script.kernels(1, 3);
    for (const std::uint32_t value : {50, 51, 52}) {
      script.call(Deed::download, value).holds_host = is_pageable;
      script.wait(10us);
    }
  }
  const StepCounts counts = script.counts();
  CHECK(counts.waits == counts.steps);
  CHECK(counts.further_reads == 2 * counts.steps);
  CHECK(std::ranges::count(counts.awaited, 0s) >= 2L * counts.steps);
}

TEST_CASE("each backward pass hands the launches over twice, and a thread with its own stream never") {
  const bool has_own_stream = GENERATE(false, true);
  Script script;
  for (int step = 0; step < 10; ++step) {
    for (const std::uint32_t first : {1, 100, 200, 300, 400}) {
      script.thread = first % 200 == 100 ? 2 : 1;
      script.kernels(first, 5);
    }
    script.wait();
  }
  for (Event& event : script.events) event.stream = has_own_stream ? event.thread : 0;
  const StepCounts counts = script.counts();
  CHECK(counts.hand_overs == (has_own_stream ? 0 : 4 * counts.steps));
}

TEST_CASE("an evaluation shows as other work, whether or not it launches what a step is known by") {
  const std::uint32_t first_kernel = GENERATE(1, 500);
  Script script;
  for (int step = 0; step < 100; ++step) {
    script.kernels(1, 12);
    script.wait();
    for (int batch = 0; step == 50 && batch < 10; ++batch) {
      script.kernels(first_kernel, 4);
      script.wait();
    }
  }
  const StepPattern pattern{.anchor = 1};
  const auto times = step_times(script.events, pattern);
  CHECK(count_steps(script.events, pattern, times).longest_other_work > 10ms);
  CHECK(count_steps(script.events, pattern, std::span{times}.first(50)).longest_other_work == 0s);
}

TEST_CASE("slow launches count as a full queue only far from a wait") {
  const auto waited = [](bool waits) {
    Script script;
    for (int step = 0; step < 10; ++step) {
      script.kernels(1, 10);
      script.call(Deed::launch, 50, 1003us);
      if (waits) script.wait(0us);
    }
    return script.counts().queue_full.count();
  };
  CHECK(waited(false) == Approx(9e-3));
  CHECK(waited(true) == 0);
}

}  // namespace hostpace::test
