#include "parts/catalogue.hpp"

#include "input/error.hpp"
#include "input/files.hpp"
#include "parts/names.hpp"
#include "tests/compare/shipped.hpp"
#include "tests/support/check.hpp"
#include "tests/support/scratch.hpp"

using namespace hostpace;
using namespace hostpace::cards;

TEST_CASE("the catalogue agrees with the public specifications") {
  const auto file = test::shared_folder() / "gpus/specs.csv";
  SKIP_UNLESS(std::filesystem::exists(file), "no shared folder");
  const auto& cards = shipped().cards;
  const auto lines = split(trimmed(read_input(file, {1 << 20})), '\n');
  for (const std::string& line : std::span{lines}.subspan(1)) {
    INFO(line);
    const auto fields = split(line, ',');
    const Spec& card = find_card(cards, fields[0]);
    const Lanes& lanes = card.architecture.lanes;
    CHECK(card.name == fields[0]);
    CHECK(card.sms * lanes.fp32 == std::stod(fields[4]));
    CHECK(card.gbps == std::stod(fields[9]));
    CHECK(lanes.fp64 / lanes.fp32 == Approx(std::stod(fields[14])));
  }
}

TEST_CASE("users add cards and architectures, and replace shipped ones") {
  Catalogue catalogue = shipped();
  extend(catalogue, R"(
    [architecture."13.0"]
    like = "12.0"
    fp64 = 8
    [card."Mine"]
    like = "3090"
    architecture = "13.0"
    also = ["rig 1"]
    [card."rtx 3090"]
    like = "3090"
    watts = 250
    [card."Patched 4090"]
    like = "4090"
    p2p = true
    [cpu."7950X, eco mode"]
    like = "7950x"
    speed = 2800
  )",
         "mine.toml");
  CHECK(find_card(catalogue.cards, "rig1").architecture.lanes.fp64 == 8);
  CHECK(find_card(catalogue.cards, "mine").watts == 350);
  CHECK(find_card(catalogue.cards, "3090").watts == 250);
  CHECK(find_card(catalogue.cards, "patched 4090").p2p);
  CHECK(find_cpu(catalogue.cpus, "7950X, eco mode").cores == 16);
}

TEST_CASE("a bad catalogue is refused at its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>(
      {{"[card.X]\nlike = \"3090\"\nwats = 1", "mine.toml:1: 'X': unknown key 'wats'; did you mean 'watts'?"},
       {"\n[card.X]\narchitecture = \"8.6\"", "mine.toml:2: 'X': sms is missing"},
       {"[card.X]\nsms = 2", "give its architecture"},
       {"[card.X]\narchitecture = 8.6", "in quotes"},
       {"[card.X]\nlike = \"3090\"\ngbps = 0", "gbps: "},
       {"[card.X]\nlike = \"3090\"\nmhz = nan", "mhz: "},
       {"[card.X]\nlike = \"a100\"", "could be any of"},
       {"[[card]]\nlike = \"3090\"", "needs a table of entries"},
       {"[card.X]\nlike = \"3090\"\nlink = \"x7\"", "link: "},
       {"[cpu.X1]\ncores = 8\nthreads = 8", "speed is missing"},
       {"[cpu.X1]\nlike = \"7950x\"\nthreads = 8", "16 cores cannot have 8 threads"},
       {"[cards.X]", "did you mean 'card'?"},
       {"[architecture.\"14.0\"]\nfp32 = 1", "fp64 is missing"}}));
  Catalogue catalogue = shipped();
  CHECK_THROWS_SAYING(extend(catalogue, text, "mine.toml"), InputError, message);
}

TEST_CASE("cards have their own link, peer access and NVLink") {
  CHECK(card_named("3090").link == Link{4, 16});
  CHECK(card_named("4060 ti 8gb").link == Link{4, 8});
  CHECK(card_named("5090").link == Link{5, 16});
  CHECK(card_named("2080 ti").link == Link{3, 16});
  CHECK(card_named("a6000").p2p);
  CHECK(card_named("h100 nvl").p2p);
  CHECK(card_named("4090").nvlink_gbps == 0);
  CHECK(card_named("h800").nvlink_gbps < card_named("h100 sxm").nvlink_gbps);
  for (const Spec& card : shipped().cards) CHECK_FALSE((card.is_geforce() && card.p2p));
}

TEST_CASE("the CPUs agree with the public scores") {
  const auto file = test::shared_folder() / "boxes/cpus.csv";
  SKIP_UNLESS(std::filesystem::exists(file), "no shared folder");
  const auto lines = split(trimmed(read_input(file, {1 << 20})), '\n');
  // Every seventh is enough: a look-up reads the whole catalogue.
  for (std::size_t line = 1; line < lines.size(); line += 7) {
    INFO(lines[line]);
    const auto fields = split(lines[line], ',');
    CHECK(find_cpu(shipped().cpus, fields[0]).speed == std::stod(fields[1]));
  }
}

// AutoAWQ's authors saw 2.3 times, on RTX 4090s in hosts with an unnamed "EPYC 7-series".
TEST_CASE("single-thread speeds explain a launch-bound job on a 13900K and on older EPYCs") {
  std::vector<double> speeds;
  for (const Processor& cpu : shipped().cpus) {
    if (cpu.name.starts_with("EPYC 7")) speeds.push_back(cpu.speed);
  }
  CHECK(find_cpu(shipped().cpus, "13900k").speed / quantile(speeds, 0.5) == Approx(2.3).epsilon(0.1));
}
