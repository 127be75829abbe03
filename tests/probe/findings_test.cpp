#include "commands/probe/conditions.hpp"
#include "commands/probe/flows.hpp"
#include "commands/probe/probe.hpp"
#include "output/text.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;
using namespace hostpace::probe;

namespace {

Figure exact_figure(Part part, std::string name, double value, std::optional<std::uint64_t> at = {}) {
  return {.part = part, .name = std::move(name), .estimate = {value, value, value}, .at = at};
}

std::string finding_about(const CardResult& card, const std::string& kind) {
  ProbeResult result{.cards = {card}};
  add_findings(result);
  const auto found = std::ranges::find(result.findings, kind, &Finding::kind);
  return found == result.findings.end() ? "" : found->text;
}

}  // namespace

TEST_CASE("a workload brings the parts that make its roofline") {
  CHECK(parts_named({"NTT"}) == std::set{Part::memory, Part::arithmetic, Part::ntt});
  CHECK(parts_named({"link"}) == std::set{Part::link});
  CHECK(parts_named({}).size() == names_of<Part>.size());
}

TEST_CASE("the sweep has both sides of each edge, and stops at 4097 blocks") {
  const auto blocks = swept_blocks(132, 2112);
  CHECK(std::ranges::includes(blocks, std::set<std::uint32_t>{1, 132, 133, 2112, 2113, 4096, 4097}));
  CHECK(*blocks.rbegin() == 4097);
}

TEST_CASE("the roofline names whichever ceiling takes longer") {
  const CardResult card{.figures = {exact_figure(Part::memory, "copy", 90), exact_figure(Part::memory, "triad", 100),
                                    exact_figure(Part::arithmetic, "fp64", 1000)}};
  CHECK(place_on_roofline(card, {Resource::fp64, 9e9, 1e9}, 20ms)->limiter == Resource::memory);
  CHECK(place_on_roofline(card, {Resource::fp64, 9e9, 1e9}, 20ms)->share == Approx(0.5));
  CHECK(place_on_roofline(card, {Resource::fp64, 15e9, 1e9}, 20ms)->limiter == Resource::fp64);
  CHECK(place_on_roofline(card, {Resource::fp64, 15e9, 1e9}, 20ms)->share == Approx(0.75));
  CHECK_FALSE(place_on_roofline(card, {Resource::int32, 1, 1}, 1s));
}

TEST_CASE("throttling and a moving clock are reported, and idling is not") {
  CardResult card{.figures = {exact_figure(Part::matrix, "sgemm", 1)}};
  Conditions& seen = card.figures[0].conditions;
  seen.throttle_reasons = throttle_reasons(0x1);
  widen(seen.sm_mhz, 1980);
  CHECK(finding_about(card, "throttled").empty());
  CHECK(finding_about(card, "boost").empty());

  seen.throttle_reasons = throttle_reasons(0x45);
  widen(seen.sm_mhz, 1500);
  CHECK_THAT(finding_about(card, "throttled"), test::has("(hardware thermal, power cap) during: sgemm"));
  CHECK_THAT(finding_about(card, "boost"), test::has("between 1500 and 1980 MHz"));
}

TEST_CASE("a link is at fault only if it is narrow under load, or slower in company") {
  CardResult card{.link = Link{4, 16},
                  .best_link = Link{4, 16},
                  .figures = {exact_figure(Part::link, alone_name, 24), exact_figure(Part::link, together_name, 23.5)}};
  CHECK(finding_about(card, "narrow-link").empty());
  CHECK(finding_about(card, "shared-link").empty());
  card.link = Link{4, 4};
  card.figures[1] = exact_figure(Part::link, together_name, 12);
  CHECK_THAT(finding_about(card, "narrow-link"), test::has("gen4x4"));
  CHECK_THAT(finding_about(card, "shared-link"), test::has("from 24.0 to 12.0"));
}

TEST_CASE("a sweep shows its plateau and its waves") {
  CardResult card{.multiprocessors = 2, .wave = 8};
  for (const auto& [blocks, time] : {std::pair{1, 800}, {2, 400}, {3, 300}, {8, 100}, {9, 150}})
    card.figures.push_back(exact_figure(Part::stream_fp64, "s", time, blocks));
  card.figures.emplace_back(exact_figure(Part::stream_fp64, "s", 100)).roofline = Roofline{Resource::fp64, 1, 0.9};
  CHECK(finding_about(card, "limiter") ==
        "s is limited by fp64, and reaches 90% of the card's roofline. It first comes within 10% of that at 8 blocks. "
        "One block more than the 8 blocks that run at once takes 50% longer.");
}

TEST_CASE("a card's name stays text in a spreadsheet and in Markdown") {
  const ProbeResult result{.cards = {{.name = "=cmd|<b>", .figures = {exact_figure(Part::memory, "copy", 1)}}}};
  CHECK_THAT(csv_table(probe_answer(result).spreadsheet()), test::has("measured,\"'=cmd|<b>\""));
  CHECK_THAT(document_as_markdown(probe_answer(result).document), test::has("=cmd\\|\\<b\\>"));
}

TEST_CASE("a flow that fails does not leave the others running") {
  const std::vector<Flow> flows{[](std::int64_t) {}, [](std::int64_t) { throw std::runtime_error("lost"); }};
  CHECK_THROWS_SAYING(run_flows(flows, {1}, 1ms, 2, [] {}), std::runtime_error, "lost");
}
