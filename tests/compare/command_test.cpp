#include "commands/probe/probe.hpp"
#include "input/files.hpp"
#include "results/json.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

using namespace hostpace;

namespace {

Json answer_to(const std::string& line, const std::vector<std::string>& more = {}) {
  const auto outcome = test::run_hostpace("compare --json - " + line, more);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Json::parse(outcome.out);
}

probe::CardResult saved_card(const std::string& name, double gbps) {
  return {.name = name,
          .compute_capability = "8.6",
          .multiprocessors = 10,
          .memory = {8ULL << 30},
          .cache = {1 << 20},
          .rated_mhz = 1500,
          .rated_gbps = 500,
          .figures = {{probe::Part::memory, "triad", "GB/s", {gbps, gbps, gbps}}}};
}

}  // namespace

TEST_CASE("compare gives a predicted speed-up, with its limiters and the core ratio") {
  const Json answer = answer_to("1080ti 3090 --workload train-fp16");
  CHECK(answer["source"] == "predicted");
  CHECK(answer["speedup"]["low"] > 2);
  CHECK(answer["speedup"]["high"] > answer["speedup"]["value"]);
  CHECK(answer["core_ratio"].get<double>() == Approx(10496.0 / 3584));
  CHECK(answer["from"]["limiter"] == "fp32");
  CHECK_THAT(test::run_hostpace("compare 1080ti 3090 --workload sgemm").out,
             test::has("GTX 1080 Ti to RTX 3090") && test::has("predicted") && test::has("limited most by"));
}

TEST_CASE("the user's own operations and bytes pick the limiter") {
  const Json light = answer_to("3090 4090 --operations 1e9 --bytes 9GB");
  CHECK(light["to"]["limiter"] == "memory");
  CHECK(light["speedup"]["value"].get<double>() == Approx(1008 / 935.8));
  const Json heavy = answer_to("3090 4090 --operations 1e14 --bytes 9GB --precision fp64 --memory 30GiB");
  CHECK(heavy["to"]["limiter"] == "fp64");
  CHECK(heavy["findings"][1]["kind"] == "does-not-fit");
}

TEST_CASE("the host eats more of the gain the larger its share of a step") {
  const std::string cards = "1080ti 4090 --workload train-fp16 ";
  const double alone = answer_to(cards)["speedup"]["value"];
  const auto left = [&](const std::string& host) {
    return answer_to(cards + host)["host"]["speedup"]["value"].get<double>();
  };
  CHECK(answer_to(cards)["host"].is_null());
  CHECK(left("--kernel 1s") == Approx(alone).epsilon(0.01));
  CHECK(left("--kernel 100ms --host-work 100ms") == Approx(2 / (1 + 1 / alone)).epsilon(0.01));
  CHECK(left("--host-work 1ms --depth 20") > left("--host-work 1ms") * 1.5);
  CHECK(left("--host-work 200us --gpus 4 --cores 1 --wait blocking") <
        left("--host-work 200us --gpus 4 --wait blocking"));
  CHECK(answer_to(cards + "--host-work 1s")["host"]["gain_eaten"] > 0.99);
}

TEST_CASE("compare refuses bad input, and names the cause") {
  const auto [line, message] =
      GENERATE(table<std::string, std::string>({{"3090", "name two cards"},
                                                {"RTX 3090 RTX 4090 --workload ntt", "in quotes"},
                                                {"--list --json -", "excludes"},
                                                {"3090 4090", "give --workload"},
                                                {"3090 a100 --workload ntt", "could be any of"},
                                                {"3090 4090 --workload train", "did you mean"},
                                                {"3090 4090 --workload ntt --bytes 1GB", "either --workload"},
                                                {"3090 4090 --workload ntt --arithmetic 4", "stream-fp64 alone"},
                                                {"3090 4090 --operations 0", "above zero"},
                                                {"3090 4090 --workload ntt --host-work 5", "--host-work"},
                                                {"3090 4090 --operations 1 --precision memory", "--precision"},
                                                {"3090 4090 --workload ntt --model-size 8B", "--model-size is for"},
                                                {"3090 4090 --workload sgemm --precision fp16", "--precision is for"},
                                                {"3090 4090 --workload llm-decode --model-size 70", "as in 8B"},
                                                {"3090 4090 --workload llm-decode --precision fp64", "Choose from: q4"},
                                                {"3090 runs/absent --workload ntt", "cannot read runs/absent"},
                                                {"3090 absent.json --workload ntt", "cannot read absent.json"}}));
  const auto outcome = test::run_hostpace("compare " + line);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, test::has(message));
}

TEST_CASE("a pasted line names a card, as an argument or in a file") {
  const std::string line =
      "02:00.0 3D controller: NVIDIA Corporation TU106BM [GeForce RTX 2070 Mobile / Max-Q] (rev a1)";
  const test::Scratch scratch;
  for (const std::string& side : {line, scratch.write("gpu.txt", line + "\r\n")}) {
    const Json answer = answer_to("3090 --workload llm-decode --model-size 3B", {side});
    CHECK(answer["to"]["name"] == "RTX 2070 Max-Q");
    CHECK(answer["model"]["parameters"] == 3'000'000'000);
    CHECK_THAT(answer["findings"].dump(), test::has("If yours is the RTX 2070 Laptop"));
  }
}

TEST_CASE("a file does not silently take the place of the card that it is named after") {
  const test::Scratch scratch;
  scratch.write("4090", "NVIDIA L4\n");
  const auto compare_with = [&](const std::string& side) {
    return test::Running{
        {"env", "-C", scratch.path(), test::built("bin/hostpace"), "compare", "3090", side, "--workload", "sgemm"}, {}}
        .finish();
  };
  CHECK_THAT(compare_with("4090").err, test::has("give ./4090 or 'NVIDIA RTX 4090'"));
  CHECK_THAT(compare_with("./4090").out, test::has("to L4"));
  CHECK_THAT(compare_with("NVIDIA RTX 4090").out, test::has("to RTX 4090"));
}

TEST_CASE("lines from public reports give their cards") {
  const auto [file, name] = GENERATE(table<std::string, std::string>({{"lspci", "RTX 4090"},
                                                                      {"line", "RTX 4080"},
                                                                      {"slash", "RTX 2070 Max-Q"},
                                                                      {"missing", "H100 NVL"},
                                                                      {"hint", "GB10"}}));
  const auto path = test::shared_folder() / ("inputs/card-" + file + ".txt");
  SKIP_UNLESS(std::filesystem::exists(path), "no shared folder");
  CHECK(answer_to("3090 --workload train-fp16", {trimmed(read_input(path, {1 << 10}))})["to"]["name"] == name);
}

TEST_CASE("a saved probe is read, picked from, checked and never overwritten") {
  const test::Scratch scratch;
  const std::string text = json_text(probe::probe_json({.cards = {saved_card("One", 100), saved_card("Other", 300)}}));
  const std::string file = scratch.write("box.json", text);
  CHECK(answer_to("--workload bandwidth", {file + "#0", file + "#1"})["speedup"]["value"] == 3);

  const auto refusal = [](const std::vector<std::string>& more) {
    const auto outcome = test::run_hostpace("compare --workload bandwidth 3090", more);
    return outcome.status == 2 ? outcome.err : "";
  };
  CHECK_THAT(refusal({file}), test::has("add #0 to #1"));
  CHECK_THAT(refusal({file + "#2"}), test::has("box.json#2"));
  CHECK_THAT(refusal({file + "#0", "--json", file}), test::has("would be lost"));
  CHECK(scratch.read("box.json") == text);
  CHECK_THAT(refusal({scratch.write("run.json", R"({"format": 1, "cells": []})")}), test::has("not a probe's result"));
  CHECK_THAT(refusal({scratch.write("zero.json", json_text(probe::probe_json({.cards = {saved_card("One", 0)}})))}),
             test::has("'triad'"));
}

TEST_CASE("a user's catalogue adds cards to the list and to comparisons") {
  const test::Scratch scratch;
  const std::string file = scratch.write("mine.toml", "[card.Capped]\nlike = \"4090\"\nwatts = 200\n");
  CHECK_THAT(test::run_hostpace("compare --list --catalogue", {file}).out,
             test::has("Capped") && test::has("GTX 285 OC"));
  CHECK_THAT(test::run_hostpace("compare --list-cpus").out, test::has("Core i9-13900K"));
  CHECK(answer_to("--workload sgemm", {"--catalogue", file, "4090", "capped"})["speedup"]["value"] < 0.85);
}
