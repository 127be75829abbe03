// What a buyer is told of a box: its limit, its needs and its next upgrade.
#include "tests/plan/planned.hpp"

namespace hostpace::test {

TEST_CASE("a shared link that holds back exchanges is named, unless they are mostly latency") {
  const std::string boxes = "llm-finetune --card 5090 --machine trx50,epyc-sp3";
  CHECK_THAT(finding_of(planned(boxes), "verdict"), has("held back by the host's memory bandwidth"));
  CHECK_THAT(printed(boxes), has("peers (memory)") && has("twice the memory bandwidth: "));

  const Result desktop = planned("llm-finetune --card 4090 --machine am5-x670e");
  CHECK_THAT(finding_of(desktop, "limit"), has("held back by the uplink of Chipset"));
  CHECK_THAT(finding_of(desktop, "narrowest-link"), has("Chipset, which wider slots do not relieve"));
  CHECK_THAT(finding_of(planned("llm-serve --card 4090 --machine epyc-sp3"), "limit"), !has("held back"));
}

TEST_CASE("the link that a box needs is of its slots' generation, if that can carry enough") {
  const auto needs = [](const std::string& line) {
    return finding_of(planned(line + " --card 5090"), "narrowest-link");
  };
  CHECK_THAT(needs("llm-finetune --machine epyc-sp3"), has("needs gen4x16"));
  CHECK_THAT(needs("llm-finetune --machine wrx90"), has("needs gen5x8"));
  CHECK_THAT(needs("--kernel 1ms --upload 64MiB --machine epyc-sp3"), has("needs gen5x16"));
}

TEST_CASE("loaders that lack cores are not called too few, and a faster card needs more cores") {
  const std::string job = "resnet-train --card 5090,4090 --machine epyc-sp3";
  CHECK_THAT(finding_of(planned(job), "verdict"), has("too few cores") && !has("loaders"));
  CHECK_THAT(printed(job), has("43 cores with 16 loaders") && has("34 cores, "));
  const Result ample = planned("resnet-train --card 5090 --machine epyc-sp3 --cpu 7742");
  CHECK(ample.findings.front().cause == Cause::loaders);
  CHECK_THAT(finding_of(ample, "fewest-cores"), has("43 cores with 16 loaders a GPU"));
}

TEST_CASE("an upgrade is the best there is, and says what to buy") {
  const auto [arguments, words] = GENERATE(table<std::string, std::string>({
      {"llm-decode --card 4090 --machine epyc-sp3", "nothing; CUDA graphs would buy 5.9×; a 25% faster CPU would"},
      {"llm-decode --card 4090 --machine trx50", "a 10% faster CPU would"},
      {"llm-decode --card 4090 --machine epyc-sp3 --cpu 75f3", "a 25% faster CPU (another platform) would"},
      {"llm-decode --card 4090 --machine am5-x670e --cpu 9950x", "CUDA graphs would buy 2.4×."},
      {"llm-serve --gpus 2 --card 3090 --machine trx50", "an NVLink bridge would buy 34% more"},
      {"llm-serve --gpus 2 --card 3090", "an NVLink bridge would"},
      {"llm-serve --gpus 4 --card 3090 --machine trx50", "% more; cards with peer access would"},
      {"resnet-train --card 5090 --machine am5-x670e", "3 more buy 27% more (another platform)"},
      {"resnet-train --card 4090 --machine epyc-sp3 --cpu 7742",
       "a 25% faster card and 16 loaders a GPU would buy 24%"},
  }));
  CAPTURE(arguments);
  CHECK_THAT(finding_of(planned(arguments), "upgrade"), has(words));
}

TEST_CASE("a ranking offers cores and lanes as they can be had") {
  CHECK_THAT(printed("resnet-train --card 5090 --machine am5-x670e,epyc-sp3"),
             has("3 more cores (another platform): ") && has("9 more cores: "));
  CHECK_THAT(printed("--kernel 1ms --upload 64MiB --gpus 1 --card 4090 --machine am5-x670e,epyc-sp3"),
             has("twice the lanes: ") && has("the next PCIe generation: "));
}

}  // namespace hostpace::test
