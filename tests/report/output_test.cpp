#include <fcntl.h>

#include <fstream>

#include "input/error.hpp"
#include "output/output_file.hpp"
#include "output/result_views.hpp"
#include "output/text.hpp"
#include "system/descriptor.hpp"
#include "system/system_files.hpp"
#include "tests/support/check.hpp"
#include "tests/support/scratch.hpp"

using namespace hostpace;

TEST_CASE("users' text stays text in a spreadsheet, a page and a terminal") {
  const Table table{.columns = {{"name"}, {"n", true}}, .rows = {{"=1+1", "-2"}, {}, {"a,\"b\"|<i>\033[2J", "3"}}};
  CHECK(csv_table(table) == "name,n\n\"'=1+1\",-2\n\"a,\"\"b\"\"|<i>\033[2J\",3\n");
  CHECK(markdown_table(table) == "| name | n |\n|---|--:|\n| =1+1 | -2 |\n| a,\"b\"\\|\\<i\\> \\[2J | 3 |\n");
  CHECK(terminal_table(table) == "name            n\n=1+1           -2\n\na,\"b\"|<i> [2J   3\n");
}

TEST_CASE("the terminal shows what varies, the source of each row, and each fix once") {
  Result result{.machine = {.cpus = 2, .gpus = {"A", "A"}}, .findings = {{"k", "One.", "fix"}, {"k", "Two.", "fix"}}};
  for (const WaitMode wait : {WaitMode::spin, WaitMode::yield}) {
    result.cells.push_back({.source = Source::shared_card, .config = {.gpus = 4, .wait = wait, .kernel = 1ms}});
  }
  result.cells[0].estimates = {{Metric::gpu_busy, {0.5, 0.49, 0.51}}, {Metric::steps_per_s, {2000, 1960, 2040}}};
  result.cells[1].fail("died");
  CHECK(document_for_terminal(result_document(result)) ==
        "Verdict: One.\n      fix\n\n* Two.\n\n"
        "2 × A, 2 CPUs\n\n"
        "gpus 4, cores 1, kernel 1ms\n"
        "wait   GPU busy %   steps/s  source\n"
        "spin    50.0 ±1.0  2000 ±40  shared-card\n"
        "yield           -         -  shared-card, failed\n");
  CHECK_THAT(csv_table(full_table(result)), test::has(",0.5,0.49,0.51,2000,1960,2040,0,\n"));
}

TEST_CASE("a file is replaced whole, through a link, and keeps its permissions") {
  namespace fs = std::filesystem;
  const test::Scratch scratch;
  fs::permissions(scratch.write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", scratch / "link");
  const OutputFile file{scratch / "link"};
  CHECK(scratch.read("real") == "old");

  std::ifstream reader{scratch / "real"};
  file.write("new");
  std::string seen;
  reader >> seen;
  CHECK(seen == "old");
  CHECK(scratch.read("real") == "new");
  CHECK(fs::status(scratch / "real").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(SystemFiles{}.list(scratch.path()) == std::vector<std::string>{"link", "real"});
}

TEST_CASE("an unwritable output is found at once, and a device is written in place") {
  const test::Scratch scratch;
  CHECK_THROWS_SAYING(OutputFile{scratch / "no/file"}, InputError, "No such file");
  CHECK_THROWS_SAYING(OutputFile{scratch.path()}, InputError, "Is a directory");
  CHECK_FALSE(OutputFile{"/dev/null"}.replaceable());
  CHECK_THROWS_SAYING(OutputFile{"/dev/full"}.write("x"), std::system_error, "No space left");
}

TEST_CASE("a log that is named by its open descriptor is added to") {
  const test::Scratch scratch;
  const Descriptor log{open(scratch.write("log", "old ").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)};
  OutputFile{"/dev/fd/" + std::to_string(log.number())}.write("new");
  CHECK(scratch.read("log") == "old new");
  CHECK_THROWS_SAYING(OutputFile{"/dev/fd/999"}, InputError, "No such file");
}

TEST_CASE("a sweep's heading names the links that were read under load") {
  Result result{.cells = {{.estimates = {{Metric::steps_per_s, {1}}},
                           .read_back = {{"links", {"gen4x16", "gen3x8", "gen4x16"}}}}}};
  CHECK_THAT(document_for_terminal(result_document(result)),
             test::has("the real link under load was gen3x8 and gen4x16\n"));
}
