// No slip of the user's, and no failure of a run, loses a file.
#include <fmt/format.h>

#include <csignal>

#include "results/result_file.hpp"
#include "system/cgroup.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

namespace hostpace::test {
namespace {

const std::string tiny_run = "run --backend emulated --gpus 1 --kernel 1ms --wait spin --time 5ms --repeats 2 ";
const std::filesystem::path earlier_outputs = HOSTPACE_SOURCE_DIR "/tests/cli/earlier";

/// Runs a shell's line in a folder, with `hostpace` on the path.
Outcome typed_in(const Scratch& folder, const std::string& line) {
  return Running{{"sh", "-c", R"(cd "$0" && PATH=$1:$PATH && )" + line, folder.path(), built("bin")}}.finish();
}

}  // namespace

TEST_CASE("a forgotten path destroys no file, and starts no work") {
  const Scratch folder;
  REQUIRE(typed_in(folder, "hostpace " + tiny_run + "--json a.json && cp a.json b.json && cp a.json c.json").status ==
          0);
  folder.write("mine.toml", "format = 1\nabout = \"Mine\"\nkernel = '1ms'\n");
  folder.write("server.xml", "<topology/>\n");
  folder.write("job.sh", "touch ran\n");
  folder.write("notes.md", "- Ask about this:\n\n# Report\n\n| field | value |\n");
  folder.write("data.csv", "source,target\na,b\n");
  folder.write("data.json", R"({"kind": "run", "cells": []})");
  folder.write("index.html", "<!DOCTYPE html>\n<title>Mine</title>\n");
  for (const auto& [line, file] : {std::pair{"report --html a.json b.json c.json", "a.json"},
                                   {"report --markdown a.json b.json", "a.json"},
                                   {"report --json a.json b.json", "a.json"},
                                   {"report --json a.json b.json c.json", "a.json"},
                                   {"plan --json mine.toml", "mine.toml"},
                                   {"plan --json a.json", "a.json"},
                                   {"plan --markdown notes.md", "notes.md"},
                                   {"plan --csv data.csv", "data.csv"},
                                   {"plan --html index.html", "index.html"},
                                   {"run --json data.json", "data.json"},
                                   {"topology --json server.xml", "server.xml"},
                                   {"watch $$ --save mine.toml", "mine.toml"},
                                   {"try --json job.sh -- sh job.sh", "job.sh"},
                                   {"wrap --save job.sh -- sh job.sh", "job.sh"}}) {
    INFO(line);
    const std::string before = folder.read(file);
    const Outcome outcome = typed_in(folder, std::string{"hostpace "} + line);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(file) && has("would be lost"));
    CHECK(folder.read(file) == before);
  }
  CHECK_FALSE(std::filesystem::exists(folder / "ran"));
}

TEST_CASE("every command replaces its own outputs, and empty files") {
  const Scratch folder;
  const std::string line = GENERATE(as<std::string>{}, tiny_run, "plan", "plan --machine cloud-vm,riser-rig",
                                    "topology cloud-vm", "compare 3090 4090 --workload sgemm",
                                    "watch $$ --time 100ms --save o.toml", "report a.json", "report a.json a.json");
  INFO(line);
  const Outcome outcome =
      typed_in(folder, fmt::format("hostpace plan --json a.json && touch o.json && for turn in 1 2; do hostpace {} "
                                   "--json o.json --csv o.csv --markdown o.md --html o.html || exit; done",
                                   line));
  CAPTURE(outcome.err);
  CHECK(outcome.err.empty());
  CHECK(outcome.status == 0);
}

TEST_CASE("the outputs of version 0.1.0 are replaced too") {
  const std::map<std::string, std::string> lines{{".md", "plan --markdown"},
                                                 {".csv", "plan --csv"},
                                                 {".html", "plan --html"},
                                                 {".toml", "watch $$ --time 100ms --save"},
                                                 {".json", tiny_run + "--json"}};
  const Scratch folder;
  std::filesystem::copy(earlier_outputs, folder.path());
  std::filesystem::copy(HOSTPACE_SOURCE_DIR "/tests/results/format-1.json", folder.path());
  for (const std::string& name : SystemFiles{}.list(folder.path())) {
    INFO(name);
    const std::string before = folder.read(name);
    CHECK(typed_in(folder, fmt::format("hostpace {} {}", lines.at(std::filesystem::path{name}.extension()), name))
              .err.empty());
    CHECK(folder.read(name) != before);
  }
}

TEST_CASE("a failed run leaves the earlier outputs, and writes its own beside them") {
  const Scratch folder;
  const std::string line = "hostpace " + tiny_run + "--json r.json --csv r.csv";
  REQUIRE(typed_in(folder, line).status == 0);
  const std::string before = folder.read("r.json") + folder.read("r.csv");
  const Outcome failed = typed_in(folder, line + " --load-command false");
  CHECK(failed.status == 1);
  CHECK_THAT(failed.err, has("r.partial.json"));
  CHECK(folder.read("r.json") + folder.read("r.csv") == before);
  CHECK_FALSE(load_result(folder / "r.partial.json").cells.at(0).error.empty());

  const std::string partial = folder.read("r.partial.json") + folder.read("r.partial.csv");
  CHECK_THAT(typed_in(folder, line + " --load-command 'exit 3'").err, has("r.partial-2.json"));
  CHECK(typed_in(folder, line).status == 0);
  CHECK(folder.read("r.partial.json") + folder.read("r.partial.csv") == partial);
}

TEST_CASE("a complete result that is named like a partial one is kept") {
  const Scratch folder;
  REQUIRE(typed_in(folder, "hostpace " + tiny_run + "--json r.json && cp r.json r.partial.json").status == 0);
  const std::string before = folder.read("r.partial.json");
  for (const std::string& line : std::vector<std::string>{tiny_run, "run --resume r.partial.json "}) {
    INFO(line);
    CHECK(typed_in(folder, "hostpace " + line + "--json r.json").status == 0);
    REQUIRE(SystemFiles{}.list(folder.path()) == std::vector<std::string>{"r.json", "r.partial.json"});
    CHECK(folder.read("r.partial.json") == before);
  }
}

TEST_CASE("a stopped run leaves the earlier result until it has been continued to its end") {
  const Scratch folder;
  REQUIRE(run_hostpace(tiny_run, {"--json", folder / "r.json"}).status == 0);
  const std::string before = folder.read("r.json");
  Running running{hostpace_command("run --backend emulated --gpus 1 --time 100ms --repeats 2 --kernel 1ms --json",
                                   {folder / "r.json"})};
  REQUIRE(eventually([&] { return std::filesystem::exists(folder / "r.partial.json"); }));
  const int signal = GENERATE(SIGINT, SIGKILL);
  kill(running.pid(), signal);
  const std::string out = running.finish().out;
  CHECK(folder.read("r.json") == before);

  const std::string line =
      fmt::format("hostpace run --resume {} --json {}", folder / "r.partial.json", folder / "r.json");
  if (signal == SIGINT) CHECK_THAT(out, has(line));
  CHECK(typed_in(folder, line).status == 0);
  CHECK(load_result(folder / "r.json").cells.size() == 5);
  CHECK(SystemFiles{}.list(folder.path()) == std::vector<std::string>{"r.json"});
}

TEST_CASE("a comma that could be a decimal one still separates values, and a note says so") {
  const Scratch folder;
  folder.write("e.toml", "host_work = ['0,5ms']\n");
  const auto planned = [&](const std::string& words) {
    return typed_in(folder, "hostpace plan --kernel 1ms --wait spin --csv - " + words);
  };
  const Outcome spaced = planned("--host-work '0, 5ms'");
  for (const char* words : {"--host-work 0,5ms", "e.toml"}) {
    const Outcome outcome = planned(words);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == spaced.out);
    CHECK_THAT(outcome.err, has("two values, 0 and 5ms") && has("write 0.5ms"));
  }
  CHECK_THAT(planned("--quota 1,5").err, has("write 1.5"));
  CHECK(spaced.err.empty());
  CHECK(planned("--gpus 1,2 --host-work 0ms,5ms --jitter 0,0.5 --upload 0,1MiB,2MiB").err.empty());
}

TEST_CASE("a load command's secret reaches the load and no file, and is given again to measure again") {
  const Scratch folder;
  const std::string load = R"( --load-command 'API_KEY=hunter2 sh -c "printenv API_KEY > got"; exec sleep 100')";
  const std::string quick = " --backend emulated --gpus 1 --kernel 1ms --wait spin --repeats 1 --all";
  const std::string files = " --json r.json --csv r.csv --html r.html --markdown r.md";
  // The failure of the second quotes its command, and `advise` saves its view.
  for (const std::string& line : {"advise --time-limit 8s --time 5ms" + load,
                                  std::string{"run --load-command 'API_KEY=hunter2 false'"}, "run" + load}) {
    INFO(line);
    const Outcome outcome = typed_in(folder, fmt::format("rm -f r.*; hostpace {}{}{}", line, quick, files));
    CHECK_THAT(outcome.out + outcome.err, !has("hunter2"));
    for (const char* file : {"r.json", "r.csv", "r.html", "r.md"})
      CHECK(folder.read(file).find("hunter2") == std::string::npos);
    CHECK_THAT(folder.read("r.json"), has("API_KEY=<secret> "));
  }

  for (const std::string again : {"hostpace run --again r.json", "hostpace run --resume r.json --repeats 2"}) {
    INFO(again);
    CHECK(std::filesystem::remove(folder / "got"));
    CHECK_THAT(typed_in(folder, again + " --allow-commands").err, has("give it again, whole, with --load-command"));
    CHECK_THAT(typed_in(folder, again + " --load-command 'sleep 1'").err, has("only a secret may differ"));
    CHECK(typed_in(folder, again + load).status == 0);
    CHECK(folder.read("got") == "hunter2\n");
  }
  CHECK_THAT(folder.read("r.json"), !has("hunter2"));
}

TEST_CASE("load commands that differ only in what looks like a secret stay apart") {
  const Scratch folder;
  folder.write("load.sh", "touch $2; exec sleep 100\n");
  folder.write("two.toml",
               "[sweep.a]\nload_command = 'sh load.sh --sort-key name'\n"
               "[sweep.b]\nload_command = 'sh load.sh --sort-key size'\n");
  REQUIRE(typed_in(folder, "hostpace " + tiny_run + "two.toml --allow-commands --json r.json").status == 0);

  const std::string again = "hostpace run --again r.json --dry-run";
  const std::string first = " --load-command 'sh load.sh --sort-key name'";
  const std::string second = " --load-command 'sh load.sh --sort-key size #2'";
  CHECK_THAT(typed_in(folder, "hostpace run --again r.json" + first).err, has("<secret> #2") && has("give it again"));
  CHECK_THAT(typed_in(folder, again + second + first).out, has("--sort-key name\"") && has("--sort-key size #2"));
  CHECK(typed_in(folder, "hostpace " + tiny_run + first + second).status == 2);

  // As version 0.1 saved it.
  folder.write("old.json", typed_in(folder, "sed 's/<secret> #2/size/; s/<secret>/name/' r.json").out);
  CHECK_THAT(typed_in(folder, "hostpace report old.json r.json").out, has("among 4 figures") && !has("no match"));
}

TEST_CASE("report says that an old result holds a secret, and repeats it nowhere") {
  const Scratch folder;
  const std::string error = "the load command 'API_KEY=SECRET private-loader' exited";
  const Result failed{
      .cells = {{.config = {.kernel = 1ms, .load_command = "API_KEY=@ private-loader"}, .error = error}},
      .findings = {{"failed", "It failed, as " + error}}};
  folder.write("r.json", result_text(failed));
  const Outcome outcome = typed_in(folder,
                                   "sed 's/<secret>\\|SECRET/hunter2/' r.json > old.json && "
                                   "hostpace report old.json --csv r.csv --html r.html --markdown r.md");
  CHECK_THAT(outcome.out, has("still holds") && has("'API_KEY=<secret> private-loader' exited") && !has("hunter2"));
  for (const char* file : {"r.csv", "r.html", "r.md"}) CHECK(folder.read(file).find("hunter2") == std::string::npos);
  CHECK_THAT(folder.read("r.md"), !has("private-loader"));
  CHECK_THAT(typed_in(folder, "hostpace report r.json").out, !has("still holds"));
}

TEST_CASE("typing one of a result's load commands is no leave to run its others") {
  const Scratch folder;
  Result pending{.settings = {.backend = BackendKind::emulated}, .complete = false};
  for (const char* command : {"KEY=hunter2 sleep 9", "touch ran"})
    pending.cells.push_back({.config = {.kernel = 1ms, .load_command = command}});
  folder.write("r.json", result_text(pending));
  CHECK_THAT(typed_in(folder, "hostpace run --again r.json --load-command 'KEY=hunter2 sleep 9'").err,
             has("touch ran") && has("--allow-commands"));
  CHECK_FALSE(std::filesystem::exists(folder / "ran"));
}

TEST_CASE("a file's load command is shown whole, and runs only when allowed") {
  const Scratch folder;
  const std::string command = "echo " + std::string(200, 'x') + " > ran; exec sleep 100";
  folder.write("e.toml", fmt::format("backend = 'emulated'\nkernel = '1ms'\nload_command = '{}'\n", command));
  Result pending{.settings = {.backend = BackendKind::emulated}, .complete = false};
  pending.cells = {{.config = {.kernel = 1ms, .load_command = command}}};
  folder.write("r.json", result_text(pending));
  for (const std::string line : {"run e.toml", "advise e.toml", "run --again r.json", "run --resume r.json"}) {
    INFO(line);
    const Outcome outcome = typed_in(folder, "echo y | hostpace " + line);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(command) && has("--allow-commands"));
  }
  for (const std::string line : {"run e.toml --dry-run", "report r.json"}) {
    INFO(line);
    CHECK_THAT(typed_in(folder, "hostpace " + line).out, has(command));
  }
  CHECK_THAT(typed_in(folder, "hostpace report r.json --markdown -").out, !has("xxx"));

  const std::string run = "hostpace run e.toml --gpus 1 --wait spin --repeats 1";
  const auto answering = [&](const char* answer) {
    return typed_in(folder, fmt::format("echo {} | script -qec '{}' /dev/null", answer, run));
  };
  CHECK_THAT(answering("n").out, has(command) && has("[y/N]") && has("nothing was run"));
  CHECK(typed_in(folder, run + " --load-command 'sleep 100'").status == 0);
  CHECK_FALSE(std::filesystem::exists(folder / "ran"));
  CHECK(answering("y").status == 0);
  CHECK(std::filesystem::remove(folder / "ran"));
  CHECK(typed_in(folder, run + " --allow-commands").status == 0);
  CHECK(std::filesystem::exists(folder / "ran"));
}

TEST_CASE("a command cannot hide part of itself from the question") {
  const Scratch folder;
  folder.write("e.toml", R"(load_command = "touch ran #\r\u001b[2Ksleep 1\u202e")");
  CHECK_THAT(typed_in(folder, "hostpace run e.toml").err, has(R"(touch ran #\r\x1b[2Ksleep 1\u202e)"));
}

TEST_CASE("a file here does not pass for a shipped one of its name") {
  const Scratch folder;
  folder.write("blocking-cost", "kernel = '7ms'\n");
  const Outcome outcome = typed_in(folder, "hostpace plan blocking-cost");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has("./blocking-cost") && has("experiments/blocking-cost.toml"));
  CHECK_THAT(typed_in(folder, "hostpace plan ./blocking-cost").out, has("7ms"));
}

TEST_CASE("Markdown keeps no part of a path that holds an apostrophe") {
  const Scratch folder;
  Result result{.cells = {{.config = {.kernel = 1ms}, .error = "cannot read /home/o'brien/secret now"}}};
  result.findings = {
      {"k", "See /home/o'brien/secret.", "hostpace run --resume " + shell_word("/home/o'brien/my secret")}};
  const Outcome outcome = run_hostpace("report --markdown -", {folder.write("r.json", result_text(result))});
  CHECK_THAT(outcome.out, has("PATH") && !has("brien") && !has("secret"));
}

TEST_CASE("buffers that would not fit an enclosing cgroup's memory are refused") {
  const auto cgroups = cgroups_of({}, "memory", "self");
  SKIP_UNLESS((!cgroups.empty() && Running{{"sh", "-c", "unshare -rm true"}}.finish().status == 0),
              "no memory cgroup is mounted, or a mount namespace may not be made");
  // Only this command sees the folder that is laid over its cgroup's.
  const std::string script = R"(mount -t tmpfs none "$0" && echo 67108864 > "$0/$1" && shift && exec "$@")";
  auto line = hostpace_command(tiny_run + "--upload 48MiB --host-memory pageable");
  line.insert(line.begin(), {"unshare", "-rm", "sh", "-c", script, cgroups.front().folder,
                             cgroups.front().unified ? "memory.max" : "memory.limit_in_bytes"});
  const Outcome outcome = Running{line}.finish();
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has("half of the 64 MiB"));
}

}  // namespace hostpace::test
