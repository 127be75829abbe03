// The files in released/ were written by version 0.1, and stand for what users have saved. Never write them again.
#include <hwloc.h>

#include "commands/probe/probe.hpp"
#include "experiment/file.hpp"
#include "input/files.hpp"
#include "job/preload.hpp"
#include "results/result_file.hpp"
#include "tests/report/short_job.hpp"

using namespace hostpace;

namespace {

const std::string released = HOSTPACE_SOURCE_DIR "/tests/report/released/";

Json released_json(const std::string& name) { return Json::parse(read_input(released + name, largest_result)); }

void check_has_all_of(const Json& old, const Json& now) {
  const Json fields = old.flatten();
  const Json kept = now.flatten();
  for (const auto& [path, value] : fields.items()) {
    INFO(path);
    // What `core` meant then, beside load, is called `stacked` now, and what `none` meant `loose`.
    const bool renamed = path.ends_with("/pin") && (kept.at(path) == "stacked" || kept.at(path) == "loose");
    if (path != "/hostpace" && !renamed) CHECK(kept.at(path) == value);
  }
}

/// Keeps each command short, and within this machine. `run` checks its cells without measuring them, and `probe` gets
/// as far as the driver.
const std::string quick_hostpace = R"sh(
hostpace() {
  case "$*" in
    run*--dry-run) "$PROGRAM" "$@" ;;
    run*) "$PROGRAM" $(echo "$@" | sed 's/--cores 2,4/--cores cpus/') --dry-run ;;
    watch*) "$PROGRAM" $(echo "$@" | sed 's/--time [^ ]*//') --time 100ms ;;
    probe*) "$PROGRAM" "$@" 2>&1 | grep 'no GPU to probe' ;;
    try*--repeats*) "$PROGRAM" "$@" ;;
    try*) shift && "$PROGRAM" try --repeats 2 "$@" ;;
    '' | --* | advise*) "$PROGRAM" "$@" --time 2ms --repeats 2 ;;
    *) "$PROGRAM" "$@" ;;
  esac
}
cd "$FOLDER" && PATH=$FOLDER:$PATH
)sh";

void write_this_machine(const std::string& path) {
  hwloc_topology_t machine = nullptr;
  REQUIRE(hwloc_topology_init(&machine) == 0);
  CHECK(hwloc_topology_load(machine) == 0);
  CHECK(hwloc_topology_export_xml(machine, path.c_str(), 0) == 0);
  hwloc_topology_destroy(machine);
}

}  // namespace

TEST_CASE("released results and probes are read whole") {
  for (const char* name : {"run.json", "interrupted.json", "plan.json", "advise.json"}) {
    INFO(name);
    check_has_all_of(released_json(name), Json::parse(result_text(load_result(released + name))));
  }
  const Json probed = released_json("probe.json");
  check_has_all_of(probed, Json::parse(json_text(probe::probe_json(probe::probe_from(probed, "")))));
}

TEST_CASE("report shows a released file of every kind, in every format") {
  const auto [name, kind, shows] = GENERATE(table<std::string, std::string, std::string>({
      {"run", "run", "blocking"},
      {"interrupted", "run", "stopped early"},
      {"plan", "run", "cloud-vm"},
      {"advise", "run", "adaptive"},
      {"try", "try", "blocking"},
      {"watch", "watch", "sleep"},
      {"probe", "probe", "triad"},
      {"compare", "compare", "RTX 3090"},
      {"topology", "topology", "PHB"},
      {"report", "report", "later.json"},
  }));
  INFO(name);
  const test::Scratch scratch;
  std::vector<std::string> options{released + name + ".json"};
  for (const std::string format : {"json", "csv", "markdown", "html"})
    options.insert(options.end(), {"--" + format, scratch / format});
  const auto outcome = test::run_hostpace("report", options);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, test::has(shows));
  CHECK_THAT(scratch.read("html"), test::has(shows));
  CHECK_THAT(outcome.out + scratch.read("markdown"), !test::has("Verdict: Verdict") && !test::has("** Verdict"));

  Json old = released_json(name + ".json");
  const Json now = Json::parse(scratch.read("json"));
  CHECK(now["kind"] == kind);
  CHECK(now["format"] == 1);
  // The verdict moves to the front.
  for (const Json& finding : old.value("findings", Json::array()))
    CHECK(std::ranges::any_of(now["findings"], [&](const Json& kept) { return kept["text"] == finding["text"]; }));
  old.erase("findings");
  check_has_all_of(old, now);
  CHECK(test::run_hostpace("report", {scratch / "json"}).out == outcome.out);
}

TEST_CASE("released experiment and machine files are read") {
  CHECK(expand(load_experiment(released + "step.toml"), {}).at(0).config.kernel >= 1ms);
  CHECK(expand(load_experiment(released + "watched.toml"), {}).at(0).config.pin == Pin::none);
  CHECK(load_experiment(released + "experiment.toml").sweeps.size() > 1);
  CHECK_THAT(test::run_hostpace("topology", {released + "machine.toml"}).out, test::has("4 GPUs"));
}

TEST_CASE("the released command lines still work") {
  const test::Scratch scratch;
  std::filesystem::copy(released, scratch.path());
  write_this_machine(scratch / "server.xml");
  scratch.write("training.toml",
                "gpus = 4\nkernel = \"200us\"\ndepth = 100\njitter = 0.1\nhost_work = \"1ms\"\n"
                "upload = \"64MiB\"\nlockstep = \"on\"\nload = 8\npin = \"none\"\n");
  const std::string job = test::can_wrap ? shell_line(test::short_job()) : "";
  for (const char* program : {"python", "python3", "torchrun", "decode", "loop"}) {
    std::filesystem::permissions(scratch.write(program, "#!/bin/sh\n" + job + "\necho 100 steps/s, 5.5 tokens/s\n"),
                                 std::filesystem::perms::owner_all);
  }
  for (const std::string& line : split(scratch.read("command-lines.txt"), '\n')) {
    if (line.empty() || line.starts_with('#') || (!test::can_wrap && line.starts_with("hostpace try"))) continue;
    const test::Environment environment{
        {"PROGRAM", test::built("bin/hostpace")}, {"FOLDER", scratch.path()}, {"CUDA_VISIBLE_DEVICES", ""}};
    const auto outcome = test::Running{{"sh", "-c", quick_hostpace + line}, environment}.finish();
    INFO(line << "\n" << outcome.err);
    CHECK(outcome.status == 0);
  }
}

TEST_CASE("a file with an axis that is not known is shown with a warning, and never measured as something else") {
  const test::Scratch scratch;
  Json later = released_json("run.json");
  later["cells"][0]["config"]["fan_speed"] = 3;
  const std::string file = scratch.write("later.json", later.dump());
  const auto shown = test::run_hostpace("report", {file, "--json", scratch / "copy.json"});
  CHECK(shown.status == 0);
  CHECK_THAT(shown.out, test::has("fan_speed"));
  for (const char* use : {"run --again", "run --resume", "plan --calibration"}) {
    for (const std::string& given : {file, scratch / "copy.json"}) {
      const auto outcome = test::run_hostpace(use, {given});
      CHECK(outcome.status == 2);
      CHECK_THAT(outcome.err, test::has("'fan_speed'") && test::has("upgrade"));
    }
  }
}
