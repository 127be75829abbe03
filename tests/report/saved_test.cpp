#include "input/files.hpp"
#include "tests/probe/on_cards.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/short_job.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

const std::string quick_run =
    "run --backend emulated --gpus 1 --cores 1 --wait spin,blocking --kernel 1ms --upload 1MiB --time 5ms ";
const std::string result_schema = "result.schema.json";

/// Debian's own, where another Python's may come first on the path.
std::string validator() {
  return std::filesystem::exists("/usr/bin/jsonschema") ? "/usr/bin/jsonschema" : test::program_on_path("jsonschema");
}

test::Outcome validate(const std::vector<std::string>& files, const std::string& schema) {
  std::vector<std::string> line{validator(), test::built("share/hostpace/schemas/" + schema)};
  for (const std::string& file : files) line.insert(line.end(), {"--instance", file});
  return test::Running{line}.finish();
}

}  // namespace

TEST_CASE("report shows a saved file as its command did, in every format") {
  const test::Scratch scratch;
  const std::string line =
      GENERATE(quick_run + "--repeats 2", "plan --machine two-switches --kernel 1ms",
               "plan --machine two-switches,riser-rig --kernel 1ms", "topology two-switches",
               "compare 1080ti 3090 --workload train-fp32", "advise --backend emulated --gpus 1 --time 5ms --repeats 2",
               "watch --time 100ms " + std::to_string(getpid()), "try --wait spin --repeats 2 --",
               "report " HOSTPACE_SOURCE_DIR "/tests/./results/format-1.json " HOSTPACE_SOURCE_DIR
               "/tests/results/format-1.json");
  const auto outputs = [&](const std::string& stem) {
    std::vector<std::string> options;
    for (const std::string format : {"json", "csv", "markdown", "html"})
      options.insert(options.end(), {"--" + format, scratch / (stem + format)});
    return options;
  };
  INFO(line);
  if (line.starts_with("try") && !test::can_wrap) return;
  auto command = test::hostpace_command(line, line.starts_with("try") ? test::short_job() : std::vector<std::string>{});
  const auto options = outputs("direct.");
  command.insert(command.begin() + 2, options.begin(), options.end());
  const auto direct = test::Running{command}.finish();
  const auto again = test::run_hostpace("report " + (scratch / "direct.json"), outputs("again."));
  CHECK(again.status == 0);
  // A job prints first.
  CHECK(again.out == direct.out.substr(direct.out.find("Verdict: ")));
  for (const std::string format : {"json", "csv", "markdown", "html"}) {
    INFO(format);
    CHECK((scratch.read("again." + format) == scratch.read("direct." + format)));
  }
  const Json saved = Json::parse(scratch.read("direct.json"));
  CHECK(saved["kind"] == line.substr(0, line.find(' ')));
  CHECK(saved["format"] == 1);
}

TEST_CASE("a saved probe opens whole") {
  auto probed = test::probe_at(800);
  for (Finding& finding : probed.findings) finding.source = Source::measured;
  const std::string text = json_text(probe_json(probed));
  CHECK(test::Running{test::hostpace_command("report - --json -"), {}, text}.finish().out == text);
}

TEST_CASE("the JSON of compare, topology and try is shown too") {
  const test::Scratch scratch;
  const auto shown = [&](const std::string& json, const std::string& options = "") {
    return test::run_hostpace("report " + options, {scratch.write("saved", json)}).out;
  };
  CHECK_THAT(shown(test::run_hostpace("compare 1080ti 3090 --workload train-fp32 --json -").out),
             test::has("predicted") && test::has("RTX 3090"));
  CHECK_THAT(shown(test::run_hostpace("topology two-switches --json -").out), test::has("PIX"));
  const std::string tried = R"({"source": "measured", "command": ["=train", "for bobby"], "cpus": "0", "load": 0,
      "waits": [{"wait": "spin", "runs": 3, "wall_s": {"value": 2, "low": 1.5, "high": 2.5}, "cpu_s": {"value": 1, "low": 1, "high": 1}},
                {"wait": "yield", "runs": 0, "failure": "exited with 1; its last line was: lost farhost"}], "findings": []})";
  CHECK_THAT(shown(tried), test::has("2 (1.5 to 2.5)") && test::has("'=train' 'for bobby'"));
  CHECK_THAT(shown(tried, "--markdown -"), test::has("exited with 1") && !test::has("bobby") && !test::has("farhost"));
  CHECK_THAT(shown(tried, "--csv -"), test::has("/command/0,,\"'=train\"\n"));
}

TEST_CASE("a file that report cannot show is refused by name, and no output is touched") {
  const std::string whole = result_text(test::result_at({1000}));
  const auto [text, says] = GENERATE_COPY(table<std::string, std::string>({
      {whole.substr(0, whole.size() / 2), "saved is not JSON, or is cut short"},
      {"", "saved is empty"},
      {"[1]", "saved is JSON, but not a hostpace result"},
      {R"({"format": 2, "hostpace": "9"})", "is in format 2"},
      {R"({"format": 2, "cards": []})", "upgrade"},
      {R"({"format": 1, "cards": [{}]})", "saved is damaged"},
      {R"({"command": 1, "waits": 2})", "saved is damaged"},
      {R"({"format": 1, "cells": [], "machine": {"topologies": [{"name": "", "summary": "", "boxes": [{"depth": 9}]}]}})",
       "has no parent"},
  }));
  const test::Scratch scratch;
  const auto outcome =
      test::run_hostpace("report", {scratch.write("saved", text), "--html", scratch.write("page", "")});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, test::has(says));
  CHECK(scratch.read("page").empty());
}

TEST_CASE("report never writes over a result that it reads") {
  const test::Scratch scratch;
  const std::string file = scratch.write("saved", result_text(test::result_at({1000})));
  CHECK_THAT(test::run_hostpace("report", {file, "--html", file}).err, test::has("is an input"));
}

TEST_CASE("real outputs satisfy the published schemas, and damaged ones do not") {
  REQUIRE_PACKAGE(!validator().empty(), "python3-jsonschema");
  const test::Scratch scratch;
  test::run_hostpace(quick_run + "--repeats 1 --pin core,far --json", {scratch / "run"});
  test::run_hostpace("plan --machine server-8gpu,riser-rig --link native,gen3x8 --upload 1MiB --json",
                     {scratch / "plan"});
  const auto valid =
      validate({scratch / "run", scratch / "plan", HOSTPACE_SOURCE_DIR "/tests/results/format-1.json"}, result_schema);
  INFO(valid.err);
  CHECK(valid.status == 0);

  Json damaged = Json::parse(scratch.read("run"));
  damaged["cells"][0].erase("steps_per_s");
  CHECK(validate({scratch.write("damaged", damaged.dump())}, result_schema).status == 1);

  std::vector probes{scratch.write("sample", json_text(probe_json(test::probe_at(800))))};
  if (HOSTPACE_CUDA) {
    probes.push_back(scratch / "probe");
    test::run_hostpace("probe arithmetic latency --time 1ms --repeats 2 --json", {probes.back()},
                       test::with_host_cards());
  }
  CHECK(validate(probes, "probe.schema.json").status == 0);
  CHECK(validate({scratch / "run"}, "probe.schema.json").status == 1);
}

TEST_CASE("the schema and the manual name every axis and every figure") {
  const Json schema =
      Json::parse(read_input(test::built("share/hostpace/schemas/" + result_schema), largest_result))["$defs"];
  const std::string manual = read_input(HOSTPACE_SOURCE_DIR "/docs/results.md", largest_result);
  const auto check = [&](const char* object, const std::string& field) {
    INFO(field);
    CHECK(schema[object]["properties"].contains(field));
    CHECK((manual.find("`" + field + "`") != std::string::npos));
  };
  for (const Axis& axis : axes()) check("config", axis.field_name());
  for (const std::string& metric : names_of<Metric>) check("cell", metric);
  CHECK(schema["config"]["properties"]["wait"]["enum"] == Json(names_of<WaitMode>));
}

TEST_CASE("the checkpoint of a killed run says that it is incomplete") {
  Result result = test::result_at({1000});
  result.complete = false;
  result.cells.push_back({.config = {.kernel = 5ms}});
  CHECK_THAT(test::Running(test::hostpace_command("report -"), {}, result_text(result)).finish().out,
             test::has("stopped early; 1 of 2 cells"));
}
