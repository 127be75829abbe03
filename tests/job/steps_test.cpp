#include "job/steps.hpp"

#include "tests/job/script.hpp"

namespace hostpace::test {

TEST_CASE("a step is a token, and not one of its layers") {
  const auto property = [] {
    const int layers = *rc::gen::inRange(1, 40);
    const int kinds = *rc::gen::inRange(1, 30);
    Script script;
    for (int token = 0; token < 8; ++token) {
      script.kernels(1, 2);
      script.kernels(100, kinds, layers);
      script.kernels(10, 3);
      script.wait();
    }
    const StepCounts counts = script.counts();
    RC_ASSERT(counts.steps == 7);
    RC_ASSERT(counts.launches == 7 * (5 + kinds * layers));
    RC_ASSERT(counts.waits == 7);
  };
  CHECK(rc::check(property));
}

TEST_CASE("layers that follow the upload of a batch are one step, even with no other kernel in it") {
  Script script;
  for (int batch = 0; batch < 8; ++batch) {
    script.call(Deed::upload, 1).amount = 1 << 20;
    script.kernels(100, 7, 9);
    script.wait();
  }
  CHECK(script.counts().steps == 7);
}

TEST_CASE("a few stages that look alike are one step for each batch, but a prompt's many tokens are not") {
  const auto steps_in_batches = [](int stages) {
    Script script;
    for (int batch = 0; batch < 8; ++batch) {
      script.call(Deed::upload, 1).amount = 1 << 20;
      for (int stage = 0; stage < stages; ++stage) {
        script.kernels(100, 20, 3);
        script.kernels(10, 3);
        script.wait();
      }
    }
    return script.counts().steps;
  };
  for (const int stages : {1, 2, 3, 4}) CHECK(steps_in_batches(stages) == 7);
  CHECK(steps_in_batches(16) == 8 * 16 - 1);
}

TEST_CASE("stages that only upload a constant are one step for each batch, unless each one's result is read") {
  const bool is_read = GENERATE(false, true);
  const int stages = GENERATE(8, 32);
  Script script;
  for (int batch = 0; batch < 8; ++batch) {
    script.call(Deed::upload, 1).amount = 1 << 20;
    script.wait();
    script.kernels(200, 30, 2);
    for (int stage = 0; stage < stages; ++stage) {
      script.call(Deed::upload, 2).amount = 392;
      script.wait();
      script.kernels(100, 25, 4);
      script.kernels(10, 3);
      if (is_read) script.wait();
    }
    script.call(Deed::download, 3).amount = 1440;
    script.wait();
  }
  CHECK(script.counts().steps == (is_read ? 8 * stages - 1 : 7));
}

TEST_CASE("steps in bursts of two sizes give their true rate without a common multiple of them") {
  const auto property = [] {
    const int loaders = *rc::gen::inRange(1, 17);
    const int logged_every = *rc::gen::inRange(1, 120);
    const int first = *rc::gen::inRange(0, 1000);
    std::vector<Duration> times{0s};
    for (int step = first; step < first + logged_every + 2 * loaders + 4; ++step)
      times.push_back(times.back() + 1ms + (step % loaders == 0 ? 50ms : 0ms) + (step % logged_every == 0 ? 9ms : 0ms));
    const auto span = span_of_cycles(times, 1ns, loaders, logged_every);
    RC_ASSERT(span.has_value());
    RC_ASSERT(span->length.count() / span->steps == Approx(1e-3 + 50e-3 / loaders + 9e-3 / logged_every));
    RC_ASSERT(!span_of_cycles(std::span{times}.first(span->steps), 1ns, loaders, logged_every));
  };
  CHECK(rc::check(property));
}

TEST_CASE("one kernel, launched many times for each wait, makes a step for each wait") {
  Script script;
  for (int step = 0; step < 10; ++step) {
    script.kernels(1, 1, 20);
    script.wait();
  }
  CHECK(script.counts().steps == 9);
}

TEST_CASE("training that runs ahead has one step for both its threads, however seldom it logs its loss") {
  const int logs_every = GENERATE(5, 1000);
  Script script;
  for (int step = 1; step <= 40; ++step) {
    script.thread = 1;
    script.kernels(1, 3);
    script.kernels(100, 4, 3);
    script.thread = 2;
    script.kernels(200, 6, 4);
    script.thread = 1;
    script.kernels(10, 4);
    if (step % logs_every == 0) script.wait();
  }
  const StepCounts counts = script.counts();
  CHECK(counts.steps == 39);
  CHECK(counts.threads.size() == 2);
  CHECK(counts.loops == 1);
}

TEST_CASE("a kernel that both passes launch once does not halve the step") {
  Script script;
  for (int step = 0; step < 20; ++step) {
    script.thread = 1;
    script.kernels(1, 5);
    script.thread = 2;
    script.kernels(1, 1);
    script.kernels(200, 2);
  }
  CHECK(script.counts().steps == 19);
}

TEST_CASE("training's steps are counted once each, wherever a look begins and whichever kernels come several times") {
  const auto property = [] {
    const auto some_kernels = [](int most) {
      return *rc::gen::container<std::vector<std::uint32_t>>(*rc::gen::inRange(1, most),
                                                             rc::gen::inRange<std::uint32_t>(1, 40));
    };
    const std::array passes{some_kernels(100), some_kernels(200), some_kernels(10)};
    const int logs_every = *rc::gen::element(5, 10, 1000);
    const auto logging = some_kernels(3);
    Script script;
    constexpr int steps = 40;
    for (int step = 1; step <= steps; ++step) {
      script.call(Deed::upload, 500).amount = 1 << 20;
      script.kernels(100, 3);
      for (std::size_t pass = 0; pass < passes.size(); ++pass) {
        script.thread = pass == 1 ? 2 : 1;
        for (const std::uint32_t kernel : passes[pass]) script.call(Deed::launch, kernel);
      }
      script.wait();
      if (step % logs_every != 0) continue;
      for (const std::uint32_t kernel : logging) script.call(Deed::launch, kernel);
    }
    const auto part_of_step = rc::gen::inRange<std::ptrdiff_t>(0, std::ssize(script.events) / steps);
    script.events = {script.events.begin() + *part_of_step, script.events.end() - *part_of_step};
    const StepCounts counts = script.counts();
    RC_ASSERT(counts.steps >= steps - 4);
    RC_ASSERT(counts.waits == counts.steps);
  };
  CHECK(rc::check(property));
}

TEST_CASE("a cast just before and after the backward pass, which makes many too, is not what a step is known by") {
  Script script;
  for (int step = 0; step < 20; ++step) {
    script.kernels(100, 5, 8);
    script.kernels(1, 1);
    script.thread = 2;
    script.kernels(1, 1, 85);
    script.thread = 1;
    script.kernels(1, 3);
    script.wait();
  }
  // The look begins and ends in a backward pass.
  script.events = {script.events.begin() + 60, script.events.end() - 20};
  CHECK(script.counts().steps == 18);
}

TEST_CASE("a step is not known by a kernel that gives way to another, as when a cache grows") {
  Script script;
  for (int step = 0; step < 50; ++step) {
    script.kernels(step < 40 ? 1 : 2, 1);
    script.kernels(10, 4);
    script.wait();
  }
  CHECK(script.counts().steps == 49);
}

TEST_CASE("a rare kernel that seems to repeat by chance is no step of a job that never waits") {
  const std::set<int> with_rare_kernel{3, 8, 14, 19, 24, 30};
  Script script;
  for (int step = 0; step < 40; ++step) {
    script.kernels(1, 3);
    script.kernels(100, 10, 50);
    if (with_rare_kernel.contains(step)) script.kernels(50, 1);
  }
  CHECK(script.counts().steps == 39);
}

TEST_CASE("requests that leave early are steps too") {
  const int early_every = GENERATE(4, 5, 10);
  Script script;
  for (int request = 1; request <= 100; ++request) {
    script.kernels(1, 3);
    if (request % early_every != 0) script.kernels(100, 30);
    script.kernels(10, 2);
    script.wait();
  }
  CHECK(script.counts().steps == 99);
}

TEST_CASE("a job that never waits keeps its step, however large its layers and wherever a look begins") {
  const int left_out = GENERATE(1, 900, 1500);
  Script script;
  for (int step = 0; step < 9; ++step) {
    script.kernels(1, 1);
    script.kernels(100, 400, 4);
  }
  script.events.erase(script.events.begin(), script.events.begin() + left_out);
  CHECK(script.counts().steps == 7);
}

TEST_CASE("a loss that is read at every second step makes no layer a step") {
  const int steps = GENERATE(40, 41);
  Script script;
  for (int step = 0; step < steps; ++step) {
    script.kernels(1, 3);
    script.kernels(100, 10, 50);
    if (step % 2 == 1) continue;
    script.call(Deed::download, 9);
    script.wait();
  }
  CHECK(script.counts().steps == steps - 1);
}

TEST_CASE("threads that each replay a graph of their own add their steps up") {
  Script script;
  for (int turn = 0; turn < 60; ++turn) {
    script.thread = turn % 3;
    script.call(Deed::upload, 7);
    script.call(Deed::graph, 100 + script.thread);
    script.call(Deed::download, 9);
    script.wait();
  }
  CHECK(script.counts().steps == 59);
  CHECK(script.counts().loops == 3);
}

TEST_CASE("another thread that reads a number too is not taken for one more of the loop's") {
  Script script;
  for (int step = 0; step < 50; ++step) {
    for (const int thread : {1, 2}) {
      script.thread = thread;
      script.call(Deed::graph, 100 + thread);
      script.call(Deed::download, 9);
      script.wait();
    }
  }
  CHECK(script.counts().steps == 49);
}

TEST_CASE("calls that come again with no batch or no wait between them make no step") {
  const bool is_upload_again = GENERATE(true, false);
  Script script;
  for (int step = 0; step < 50; ++step) {
    const int times = step % 5 == 2 ? 2 : 1;
    for (int item = 0; item < (is_upload_again ? times : 1); ++item) {
      script.call(Deed::upload, 1).amount = 1 << 20;
      script.kernels(2, 3);
    }
    script.kernels(100, 30);
    for (int box = 0; box < (is_upload_again ? 1 : times); ++box) {
      script.kernels(10, 3);
      script.wait();
    }
  }
  CHECK(script.counts().steps == 49);
}

TEST_CASE("requests that need no upload are steps too") {
  Script script;
  for (int request = 0; request < 100; ++request) {
    if (request % 10 != 5) {
      script.call(Deed::upload, 1).amount = 1 << 20;
      script.kernels(2, 3);
    }
    script.kernels(100, 30);
    script.wait();
  }
  CHECK(script.counts().steps == 99);
}

TEST_CASE("an epoch of batches that differ in length is no step") {
  Script script;
  for (int step = 0; step < 48; ++step) {
    script.kernels(1, 3);
    script.kernels(100, 10, 50 + step % 8);
    if (step % 8 == 7) script.wait();
  }
  CHECK(script.counts().steps == 47);
}

TEST_CASE("a batch that goes through a large network twice is one step, whatever its size") {
  const bool sizes_vary = GENERATE(true, false);
  Script script;
  for (int step = 0; step < 30; ++step) {
    script.call(Deed::upload, sizes_vary ? 1000 + step : 1).amount = 1 << 20;
    script.kernels(100, 500, 2);
    script.kernels(10, 3);
    script.wait();
  }
  CHECK(script.counts().steps == 29);
}

TEST_CASE("a network's stages of nearly one size are no steps, even with no upload") {
  Script script;
  for (int step = 0; step < 20; ++step) {
    for (const int layers : {48, 50, 54}) {
      script.kernels(50, 1);
      script.kernels(100, 10, layers);
    }
    script.kernels(10, 3);
    script.wait();
  }
  CHECK(script.counts().steps == 19);
}

TEST_CASE("a job that never waits keeps its step, though some steps are deeper") {
  Script script;
  for (int step = 0; step < 30; ++step) {
    script.kernels(1, 1);
    script.kernels(100, 400, step % 10 == 5 ? 6 : 4);
  }
  CHECK(script.counts().steps == 29);
}

TEST_CASE("a step is one graph, though other threads copy for it and read a loss now and then") {
  const bool uploads = GENERATE(true, false);
  Script script;
  for (int step = 1; step <= 100; ++step) {
    script.thread = 2 + step % 3 % 2;
    if (uploads) script.call(Deed::upload, 7);
    script.thread = 1;
    script.call(Deed::graph, 8);
    script.thread = 2;
    if (step % 10 == 0) script.call(Deed::download, 9);
  }
  CHECK(script.counts().steps == 99);
  CHECK(find_steps(script.events).value_or(StepPattern{}).cycle == 10);
}

TEST_CASE("a backward pass that copies each layer's gradients does not make a layer a step") {
  Script script;
  for (int step = 0; step < 20; ++step) {
    script.thread = 2;
    for (int layer = 0; layer < 4; ++layer) {
      script.kernels(200, 8);
      script.call(Deed::download, 9);
    }
    script.thread = 1;
    script.kernels(1, 10);
    script.wait();
  }
  CHECK(script.counts().steps == 19);
}

TEST_CASE("threads that run the same loop add their steps up") {
  Script script;
  for (int turn = 0; turn < 40; ++turn) {
    script.thread = turn % 4;
    script.kernels(1, 3);
    script.wait();
  }
  CHECK(script.counts().steps == 39);
  CHECK(script.counts().loops == 4);
  // They take turns.
  CHECK(script.counts().loops_at_work == Approx(0.9).margin(0.1));
}

TEST_CASE("calls that never repeat have no steps") {
  Script script;
  script.kernels(1, 500);
  CHECK_FALSE(find_steps(script.events));
  CHECK_FALSE(find_steps({}));
}

TEST_CASE("a rate is steady unless it drifts, or its steps leave a part of the time empty") {
  const auto steady = [](double growth, Duration to) {
    std::vector<Duration> times{0s};
    for (double step = 1e7; times.back() < 1s; step *= growth)
      times.push_back(times.back() + Duration{std::lround(step)});
    return is_steady(times, 0s, to);
  };
  CHECK(steady(1, 1s));
  CHECK_FALSE(steady(1.01, 1s));
  CHECK_FALSE(steady(1, 2s));
}

}  // namespace hostpace::test
