#include "commands/compare/comparison.hpp"

#include "bench/cards/accuracy.hpp"
#include "input/error.hpp"
#include "model/card_fit.hpp"
#include "model/workload.hpp"
#include "tests/compare/shipped.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;
using namespace hostpace::cards;

namespace {

Comparison compared(const std::string& from, const std::string& to, const std::string& work,
                    const WorkloadOptions& options = {}) {
  return compare(card_named(from), card_named(to), workload_named(work, options));
}

bool notes(const Comparison& comparison, const std::string& kind) {
  return std::ranges::count(comparison.findings, kind, &Finding::kind) > 0;
}

Spec probed_3090(double gbps) {
  return probed_spec(shipped(), {.name = "NVIDIA GeForce RTX 3090",
                                 .multiprocessors = 82,
                                 .figures = {{probe::Part::memory, "triad", "GB/s", {gbps, gbps - 1, gbps + 1}}}});
}

}  // namespace

TEST_CASE("speed-ups are finite, chain, and lie inside their intervals") {
  CHECK(rc::check([] {
    const auto any_card = [] {
      return shipped().cards[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, shipped().cards.size()))];
    };
    const Workload work = workload_named(*rc::gen::elementOf(workload_names()));
    const Spec a = any_card();
    const Spec b = any_card();
    const Spec c = any_card();
    const Estimate direct = compare(a, c, work).speedup;
    RC_ASSERT(direct.has_interval());
    RC_ASSERT(direct.low > 0.0 && direct.low <= direct.value && direct.value <= direct.high);
    RC_ASSERT(std::abs(compare(a, b, work).speedup.value * compare(b, c, work).speedup.value / direct.value - 1) <
              1e-9);
  }));
}

TEST_CASE("more of anything never makes a card slower") {
  std::vector<Workload> works;
  for (const std::string& name : workload_names()) works.push_back(workload_named(name));
  for (const Spec& card : shipped().cards) {
    for (const auto member : {&Spec::sms, &Spec::mhz, &Spec::gib, &Spec::gbps, &Spec::l2_mib, &Spec::watts}) {
      Spec better = card;
      better.*member *= 1.5;
      // On the same power, more multiprocessors would run at a lower clock.
      if (member == &Spec::sms) better.watts *= 1.51;
      for (const Workload& work : works) REQUIRE(card_speedup(card, better, work).value >= 1);
    }
  }
}

TEST_CASE("a card against itself is exactly as fast") {
  CHECK(compared("3090", "RTX 3090", "ntt").speedup == Estimate{1, 1, 1});
}

TEST_CASE("the limiter moves from memory to fp64 as arithmetic grows") {
  CHECK(compared("3090", "titan v", "stream-fp64", {1}).from.cost.limiter == "memory");
  CHECK(compared("3090", "titan v", "stream-fp64", {1}).speedup.value < 1);
  CHECK(compared("3090", "titan v", "stream-fp64", {512}).from.cost.limiter == "fp64");
  CHECK(compared("3090", "titan v", "stream-fp64", {512}).speedup.value > 5);
}

TEST_CASE("tensor cores count only where the card and the precision have them") {
  const auto gain_from_fp16 = [](const std::string& to) {
    return compared("1080ti", to, "train-fp16").speedup.value / compared("1080ti", to, "train-fp32").speedup.value;
  };
  CHECK(gain_from_fp16("2060") > 1.4);
  CHECK(gain_from_fp16("1660 super") == Approx(1).margin(0.1));
  CHECK(compare(card_named("2080"), card_named("3080"), own_workload({Resource::tf32, 1e12})).from.cost.limiter ==
        "fp32");
}

TEST_CASE("a power limit can undo twice the cores") {
  const Comparison comparison = compared("2080ti", "a10", "permutations");
  CHECK(comparison.core_ratio() > 2);
  CHECK(comparison.speedup.value < 1);
  CHECK(notes(comparison, "power-limit"));
}

TEST_CASE("work that does not fit, and cards unlike those fitted on, are noted") {
  CHECK(notes(compared("1050", "3090", "train-fp32"), "does-not-fit"));
  CHECK(notes(compared("780ti", "3090", "train-fp32"), "extrapolated"));
  CHECK(compared("3090", "4090", "train-fp32").findings.empty());
}

TEST_CASE("a probe replaces paper figures, and two of them give a measurement") {
  const Comparison half = compare(probed_3090(400), card_named("3090"), workload_named("bandwidth"));
  CHECK(half.speedup.value == Approx(935.8 * 0.9 / 400));
  CHECK(half.source == Source::predicted);
  const Comparison both = compare(probed_3090(400), probed_3090(800), workload_named("bandwidth"));
  CHECK(both.speedup.value == 2);
  CHECK(both.speedup.high < 2.02);
  CHECK(both.source == Source::measured);
  CHECK(compare(probed_3090(400), probed_3090(800), workload_named("train-fp16")).source == Source::predicted);
}

TEST_CASE("products fall back on what a card has, and say so") {
  const auto own = [](const std::string& from, const std::string& to, Resource precision) {
    return compare(card_named(from), card_named(to), own_workload({precision, 1e12}));
  };
  CHECK(own("3090", "4090", Resource::fp8).speedup.value ==
        Approx(2 * own("3090", "4090", Resource::fp16).speedup.value));
  CHECK(own("3090", "4090", Resource::fp8).from.cost.limiter == "fp16 tensor cores");
  CHECK(notes(own("3090", "4090", Resource::fp8), "lacks-precision"));
  CHECK(own("2080ti", "3090", Resource::bf16).from.cost.limiter == "fp32");
  CHECK(own("3090", "4090", Resource::bf16).findings.empty());
}

TEST_CASE("decoding follows memory more closely the larger the model, and prefill follows arithmetic") {
  const auto decoding = [](const std::string& size) {
    return compared("a6000", "h200", "llm-decode", {.model_size = size}).speedup.value;
  };
  CHECK(decoding("1B") < decoding("8B"));
  CHECK(decoding("8B") < decoding("70B"));
  CHECK(decoding("70B") < 4800.0 / 768);
  CHECK(compared("3090", "4080", "llm-decode").speedup.value < 1.05);
  CHECK(compared("3090", "4080", "llm-prefill").speedup.value > 1.25);
}

TEST_CASE("a model's size is its parameters or its bytes, and decides whether it fits") {
  CHECK(parse_language_model("350m", "F16").bytes == 700e6);
  CHECK(parse_language_model(" 1.5 B", "Q4_K_M").parameters == 1.5e9);
  CHECK(parse_language_model("16GB", "bf16").parameters == 8e9);
  for (const char* size : {"70", "0B", "B", "8x7B", "-3B", "1e99B", ""})
    CHECK_THROWS_SAYING(parse_language_model(size, {}), InputError, "--model-size");
  CHECK(notes(compared("4090", "a6000", "llm-decode", {.model_size = "70B"}), "does-not-fit"));
  CHECK_FALSE(notes(compared("l40s", "a6000", "llm-decode", {.model_size = "70B"}), "does-not-fit"));
  CHECK(notes(compared("l40s", "a6000", "llm-prefill", {.model_size = "70B", .precision = "fp8"}), "does-not-fit"));
}

TEST_CASE("a long kernel scales as compare says, and a tiny one with the clock") {
  const Workload work = workload_named("train-fp16");
  const Spec& from = card_named("h200");
  const Spec& to = card_named("3090");
  CHECK(kernel_stretch(10ms, from, to, work).value == Approx(1 / compare(from, to, work).speedup.value).epsilon(0.001));
  CHECK(kernel_stretch(1us, from, to, work).value == Approx(1980.0 / 1695).epsilon(0.001));
  CHECK(kernel_stretch(0us, from, to, work).has_interval());
  CHECK(kernel_stretch(1ms, from, from, work) == Estimate{1, 1, 1});
}

TEST_CASE("the shipped model is the fitted one, and predicts cards that were left out") {
  struct Expected {
    std::vector<double> parameters;
    double factor, most_error;
  };
  const auto listed = [](const TrainingMix& mix) {
    return std::vector{mix.matrix, mix.tensor_yield, mix.elementwise, mix.serial, mix.cache_gain, mix.batch_gib};
  };
  using namespace fitted;
  const std::vector<Expected> all{
      {listed(train_fp32), train_fp32_error, 0.1},
      {listed(train_fp16), train_fp16_error, 0.1},
      {{decode.serial_ms, decode.multiplies}, decode_error, 0.1},
      {{prefill.serial_us, prefill.bytes, prefill.cache_gain, prefill.plain_yield}, prefill_error, 0.18},
      {{int32.shifts, int32.power_share}, int32_error, 0.12},
      {{}, bandwidth_error, 0.1},
      {{}, fp32_error, 0.15},
      {{}, fp64_error, 0.12},
      {{}, multiply_error, 0.1},
      {{}, products_error, 0.12}};
  const auto found = bench::measure_accuracy();
  REQUIRE(found.size() == all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    INFO(found[index].name);
    CHECK(found[index].mean_error <= all[index].most_error);
    CHECK(found[index].coverage == Approx(0.95).margin(0.03));
    CHECK(found[index].error_factor == Approx(all[index].factor).margin(0.01));
    CHECK_THAT(found[index].parameters, Catch::Matchers::Approx(all[index].parameters).epsilon(0.05));
  }
}

TEST_CASE("each kind of card gets its published rates in matrix products") {
  std::map<std::pair<std::string, Kind>, std::vector<double>> classes;
  for (const auto& rate : bench::product_rates()) classes[{rate.work, rate.card.kind}].push_back(rate.over_published);
  REQUIRE(classes.size() > 10);
  for (const auto& [kind, ratios] : classes) {
    INFO(kind.first + " on " + name_of(kind.second));
    CHECK(geometric_mean(ratios) == Approx(1).margin(0.12));
  }
  CHECK(ceilings_of(card_named("4060 ti"), 1).tf32 == Approx(23.4e12).epsilon(0.06));
}
