#include "output/redaction.hpp"

#include "input/files.hpp"
#include "output/text.hpp"
#include "tests/report/samples.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

std::string redacted(std::string field) {
  redactor({})(field);
  return field;
}

}  // namespace

TEST_CASE("paths, addresses and serials are taken out of Markdown, and units are left in") {
  const auto [text, shown] = GENERATE(table<std::string, std::string>({
      {"cannot open /home/al_ice/x(1).json: gone.", "cannot open PATH: gone."},
      {"--resume '/data/my runs/a.json' now", "--resume 'PATH' now"},
      {"in /home/o'brien/x, and o'brien/y", "in PATH, and PATH"},
      {R"(--resume '/home/o'\''brien x/y' or '/o'brien z': gone)", "--resume 'PATH' or 'PATH': gone"},
      {"#include <hostpace/sync.hpp>", "#include <hostpace/sync.hpp>"},
      {"in ~/x, ./y and runs/alice", "in PATH, PATH and PATH"},
      {"--out=/tmp/a (see https://intranet/wiki)", "--out=PATH (see PATH)"},
      {"ssh alice@node7 or 10.1.2.3:22.", "ssh ADDRESS or ADDRESS."},
      {"GPU-8f3a1b2c-1111-2222-3333-444455556666, board 1321020022261", "SERIAL, board SERIAL"},
      {"3 GB/s, steps/s. CPU/GPU cores/2 // Linux 5.15.153.1-wsl",
       "3 GB/s, steps/s. CPU/GPU cores/2 // Linux 5.15.153.1-wsl"},
      {"GPU-bound at 0000:01:00.0", "GPU-bound at 0000:01:00.0"},
  }));
  CHECK(redacted(text) == shown);
}

TEST_CASE("a user or a machine that is named like one of hostpace's words renames nothing") {
  const test::Scratch scratch;
  const std::string machine =
      scratch.write("yield.toml", read_input(HOSTPACE_SOURCE_DIR "/topologies/cloud-vm.toml", {1 << 16}));
  const std::string line = "plan --gpus 1 --wait spin,yield --markdown - --machine " + machine;
  const std::string plain = test::run_hostpace(line, {}, {{"USER", "nobody"}}).out;
  CHECK_THAT(plain, test::has("| spin |") && test::has("| yield |"));
  for (const char* user : {"spin", "predicted", "the"})
    CHECK(test::run_hostpace(line, {}, {{"USER", user}}).out == plain);
}

TEST_CASE("no text comes out of redaction as markup") {
  CHECK(rc::check([] {
    const auto some_text = rc::gen::container<std::string>(rc::gen::elementOf(std::string{"ab/ '\"\\|<>*[@.,("}));
    const std::string secret = *some_text;
    Document document{.lead = {*some_text + secret + *some_text}};
    document.withheld.add(secret, "COMMAND");
    const std::string shown = document_as_markdown(document).substr(markdown_mark.size());
    for (std::size_t at = 0; at < shown.size(); at += shown[at] == '\\' ? 2 : 1)
      RC_ASSERT(std::string_view{"|<>*[@"}.find(shown[at]) == std::string::npos);
  }));
}

TEST_CASE("a saved result's Markdown names no person, host, file or card, wherever it was written") {
  const test::Scratch scratch;
  const std::string command = "train_net --owner bobby --on farhost | tee it's_" + std::string(90, 'x');
  Result result = test::result_at({100, 200, 300});
  result.about = "The median step of python --user bobby";
  result.machine.kernel = "Linux 6.8-carol";
  result.machine.details["backend"] = "predicted for rack7node";
  result.machine.topologies = {{"rack7node", "1 GPU"}};
  result.cells[0].config.load_command = command;
  result.cells[1].config.load_command = "make -C bobby";
  result.findings = {{"failed", "the load command " + in_quotes(command) + " failed on GPU-8f3a1b2c-11",
                      "nice sh -c " + shell_word(command)},
                     {"incomplete", "Stopped.", "hostpace run --resume '/home/bobby b/r.json'"}};
  const std::string file = scratch.write("farhost.json", result_text(result));

  const std::string markdown = test::run_hostpace("report --markdown -", {file}, {{"USER", "carol"}}).out;
  CHECK_THAT(markdown, test::has("| COMMAND | 1ms |") && test::has("| COMMAND2 | 2ms |") &&
                           test::has("nice sh -c COMMAND\n") && test::has("Some CPU"));
  result.cells[0] = test::cell_at(result.cells[0].config, 50);
  const std::string slower = scratch.write("bobby.json", result_text(result));
  const std::string compared = test::run_hostpace("report --markdown -", {file, file, slower}).out;
  CHECK_THAT(compared, test::has("result 3 is the odd one out") && test::has("load-command COMMAND"));
  for (const char* secret : {"bobby", "farhost", "carol", "rack7node", "8f3a1b2c", "train", "/home", "/tmp"})
    CHECK_THAT(markdown + compared, !test::has(secret));
}

TEST_CASE("run's own Markdown is as anonymous") {
  const auto outcome = test::run_hostpace(
      "run --backend emulated --gpus 1 --cores 1 --wait spin --kernel 1ms --time 5ms --repeats 2 --markdown - "
      "--load-command",
      {"sleep 60 # for bobby"});
  CHECK_THAT(outcome.out, test::has("load-command COMMAND") && !test::has("bobby"));
}
