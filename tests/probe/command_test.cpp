#include "tests/probe/host_card/kernels.hpp"
#include "tests/probe/on_cards.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

const std::string quick_probe = "probe --time 1ms --repeats 2 --json - ";

/// Null if the probe gave no such figure.
Json figure_in(const Json& result, const std::string& name, std::size_t card = 0) {
  for (const Json& figure : result["cards"].at(card)["figures"]) {
    if (figure["name"] == name && figure["at"].is_null()) return figure;
  }
  return {};
}

double value_in(const Json& result, const std::string& name, std::size_t card = 0) {
  INFO(name);
  REQUIRE_FALSE(figure_in(result, name, card).is_null());
  return figure_in(result, name, card)["estimate"]["value"];
}

Json probed(const std::string& line, const test::Environment& environment) {
  const auto outcome = test::run_hostpace(line, {}, environment);
  INFO(outcome.err << Json::parse(outcome.out, nullptr, false).dump().substr(0, 200));
  const Json result = Json::parse(outcome.out);
  INFO(result["findings"].dump());
  REQUIRE(outcome.status == 0);
  return result;
}

}  // namespace

TEST_CASE("without a GPU, probe says so and points to compare") {
  const auto outcome = test::run_hostpace("probe", {}, {{"CUDA_VISIBLE_DEVICES", ""}});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, test::has("there is no GPU to probe") && test::has("hostpace compare"));
}

TEST_CASE("probe refuses bad input before it looks for a GPU") {
  const auto [line, message] = GENERATE(table<std::string, std::string>({{"probe nt", "did you mean 'ntt'"},
                                                                         {"probe --workload sgem", "unknown part"},
                                                                         {"probe --items 15", "--items"},
                                                                         {"probe --arithmetic 1,,2", "--arithmetic"},
                                                                         {"probe --time 5", "--time"},
                                                                         {"probe --json /no/such/file", "--json"}}));
  const auto outcome = test::run_hostpace(line);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, test::has(message));
}

TEST_CASE("probe finds the rates of a card whose rates are known") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const Json result =
      probed(quick_probe + "latency stream-fp64 ntt permutations --arithmetic 1 --items 10", test::with_host_cards());
  for (const char* name : {"copy", "triad", "read"}) CHECK(value_in(result, name) == Approx(host_card::bytes_per_ns));
  for (const char* name : {"fp32", "fp64", "int32", "int64"})
    CHECK(value_in(result, name) == Approx(2 * host_card::multiply_adds_per_ns));
  CHECK(value_in(result, "stream-fp64 x1") == Approx(720));
  CHECK(value_in(result, "launch and wait") > 0);
  CHECK(figure_in(result, "ntt")["roofline"]["limiter"] == "memory");
  CHECK(figure_in(result, "ntt")["roofline"]["share"].get<double>() == Approx(0.8));
  CHECK(figure_in(result, "permutations")["roofline"]["limiter"] == "int32");
  CHECK(figure_in(result, "permutations")["roofline"]["share"].get<double>() == Approx(0.5));
}

TEST_CASE("a wrong result gives no figure, and the other parts go on") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const auto [kernel, part, figure] =
      GENERATE(table<std::string, std::string, std::string>({{"triad", "memory", "triad"},
                                                             {"read", "memory", "read"},
                                                             {"int64", "arithmetic", "int64"},
                                                             {"stream", "stream-fp64", "stream-fp64 x1"},
                                                             {"transform", "ntt", "ntt"},
                                                             {"permute", "permutations", "permutations"}}));
  const auto outcome =
      test::run_hostpace(quick_probe + "latency " + part, {}, test::with_host_cards({{"HOST_CARD_BROKEN", kernel}}));
  const Json result = Json::parse(outcome.out);
  CHECK(outcome.status == 1);
  CHECK_THAT(result["findings"].dump(), test::has("wrong-result"));
  CHECK(figure_in(result, figure).is_null());
  CHECK_FALSE(figure_in(result, "launch call").is_null());
}

TEST_CASE("several cards copy alone, together and to each other") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const Json result = probed(quick_probe + "link --device 0,2", test::with_host_cards({{"HOST_CARDS", "3"}}));
  CHECK(result["cards"].size() == 2);
  for (const std::size_t card : {0, 1}) {
    for (const char* name : {"pinned up", "pageable down", "pinned up, while down", "pinned down, all cards"})
      CHECK(value_in(result, name, card) > 0);
  }
  CHECK(value_in(result, "peer to 0000:f2:00.0", 0) == Approx(host_card::bytes_per_ns));
  CHECK(value_in(result, "peer to 0000:f0:00.0", 1) == Approx(host_card::bytes_per_ns));
  CHECK(test::run_hostpace("probe --device 1", {}, test::with_host_cards()).status == 2);
}

TEST_CASE("compare reads what probe saves, though the card is in no catalogue") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const test::Scratch scratch;
  const std::string file = scratch.write("card.json", probed(quick_probe + "memory", test::with_host_cards()).dump());
  const Json result = Json::parse(test::run_hostpace("compare --workload bandwidth --json -", {file, "H200"}).out);
  CHECK(result["from"]["memory_gbps"].get<double>() == Approx(host_card::bytes_per_ns));
  CHECK(result["from"]["figures_from"] == "probe");
}

TEST_CASE("on a real card, every result is right and no workload beats its roofline", "[gpu]") {
  SKIP_UNLESS(test::has_real_card(), "no GPU");
  const Json result = probed("probe --time 20ms --device 0 --json -", {});
  for (const char* name : {"stream-fp64 x1", "stream-fp64 x256", "ntt", "permutations"}) {
    const double share = figure_in(result, name)["roofline"]["share"];
    CHECK(share > 0.1);
    CHECK(share < 1.1);
  }
}
