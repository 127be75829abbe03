#include "results/result_file.hpp"

#include <random>

#include "input/error.hpp"
#include "input/files.hpp"
#include "results/json.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

TEST_CASE("cells of two trials each lend one another their spread") {
  const std::vector<std::pair<double, double>> rates{{12.4, 14.5}, {7.28, 7.29}, {16, 13.1}, {4.2, 4.3}, {9.9, 10.1}};
  const auto pooled = estimate_pairs(rates);
  CHECK(clearly_above(pooled[0], pooled[1], 0));
  CHECK_FALSE(clearly_above(pooled[2], pooled[0], 0));
  CHECK(pooled[1].half_width() < 0.1);
  CHECK(estimate_pairs(std::span{rates}.first(1))[0].high == Approx(estimate_mean(std::array{12.4, 14.5}).high));
}

TEST_CASE("about 95% of intervals hold the true mean") {
  std::mt19937 random{1};
  std::normal_distribution<double> trial{100, 5};
  int covered = 0;
  for (int run = 0; run < 2000; ++run) {
    const Estimate estimate = estimate_mean(std::array{trial(random), trial(random), trial(random)});
    covered += estimate.low <= 100 && 100 <= estimate.high ? 1 : 0;
  }
  CHECK(covered == Approx(1900).margin(30));
}

TEST_CASE("one trial gives no interval, and is never clearly above anything") {
  const Estimate single = estimate_mean(std::array{100.0});
  CHECK_FALSE(single.has_interval());
  CHECK_FALSE(clearly_above(single, {1, 1, 1}, 0));
  CHECK(clearly_above({10, 9, 11}, {8, 7, 9}, 0.01));
  CHECK_FALSE(clearly_above({10, 10, 10}, {9.95, 9.95, 9.95}, 0.01));
}

// This file stands for what users have saved. Never regenerate it.
TEST_CASE("a result of format 1 opens whole") {
  const std::string text = read_input(HOSTPACE_SOURCE_DIR "/tests/results/format-1.json", {1 << 20});
  const Json saved = parse_json(text, "");
  const Json reopened = parse_json(result_text(parse_result(text, "")), "").flatten();
  const Json fields = saved.flatten();
  REQUIRE(fields.size() > 200);
  for (const auto& [path, value] : fields.items()) {
    INFO(path);
    if (path != "/hostpace") CHECK(reopened.at(path) == value);
  }
}

TEST_CASE("failed, refused and pending cells survive a round trip") {
  Result result{.about = "caf\u00e9", .settings = {.repeats = 4, .seed = 7}, .complete = false};
  result.cells.resize(4, {.source = Source::shared_card, .sweep = "s", .config = {.kernel = 2500ns, .upload = {1001}}});
  result.cells[0].add(
      {{Metric::gpu_busy, 0.1}, {Metric::steps_per_s, 1.0 / 3}, {Metric::cpu_cores, 1}, {Metric::load_cores, 0}});
  result.cells[1].fail("worker 0 died");
  result.cells[2].fail("needs two cards");
  result.cells[2].refused = true;

  const Result back = parse_result(result_text(result), "r.json");
  CHECK(result_text(back) == result_text(result));
  CHECK(back.settings == result.settings);
  CHECK(back.cells.at(0).estimates == result.cells[0].estimates);
  CHECK(back.cells.at(2).refused);
  CHECK(back.cells.at(3).pending());
  CHECK(back.cells.at(3).config == result.cells[3].config);
}

TEST_CASE("a file that is not a whole result is refused by name") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {R"({"format": 1, "cells": [)", "r.json is not JSON, or is cut short"},
      {R"({"results": []})", "r.json is not a hostpace result"},
      {R"({"format": 2, "cells": []})", "upgrade"},
      {R"({"format": 1, "machine": {}, "cells": [{"source": "emulated"}]})",
       "r.json: cell 1 is damaged: key 'config' not found"},
      {R"({"format": 1, "machine": {}, "cells": {}})", "cells is not a list"},
      {R"({"format": "1", "cells": []})", "its format is not a number"},
      {R"({"format": 1, "machine": {}, "cells": [{"source": "emulated", "config": {},
           "gpu_busy": {"value": 2, "low": 0, "high": 1}}]})",
       "cell 1: gpu_busy: 2 lies outside its interval"},
      {R"({"format": 1, "machine": {}, "cells": [{"source": "emulated", "config": {"gpus": 0}}]})",
       "r.json: cell 1: gpus"},
      {std::string(100'000, '['), "nested too deeply"},
  }));
  CHECK_THROWS_SAYING(parse_result(text, "r.json"), InputError, message);
}
