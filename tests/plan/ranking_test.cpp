// Several boxes against each other.
#include "tests/plan/planned.hpp"

namespace hostpace::test {

TEST_CASE("several machines are ranked, and one that is too small is refused alone") {
  const std::string machines = "--machine two-switches,workstation-4x16 --machine cloud-vm --upload 16MiB --wait spin ";
  const Result result = planned(machines + "--gpus 1,4 --kernel 1ms");
  REQUIRE(result.cells.size() == 6);
  CHECK(result.cells[1].sweep == "two-switches");
  CHECK(result.cells[1][Metric::gpu_busy].high < result.cells[3][Metric::gpu_busy].value);
  CHECK(result.cells[5].refused);
  CHECK_THAT(finding_of(result, "slot-order"), has("GPU0 (12.9), GPU2 (12.9), GPU1 (6.46)"));
  CHECK_THAT(finding_of(result, "predicted"), has("unvalidated"));
  CHECK_THAT(run_hostpace("plan --gpus 4 --kernel 1ms " + machines).out,
             has("\n1  workstation-4x16 ") && has("\n2  two-switches ") && has("twice the lanes: "));
  CHECK_THAT(run_hostpace("plan --gpus 1,4 --kernel 1ms,2ms,3ms,4ms " + machines).out, has("\ngpus 4, kernel 3ms "));
}

TEST_CASE("no difference is called that, with the assumption behind it") {
  const Result result = planned("--kernel 5ms --wait auto --gpus 2 --machine two-switches,workstation-4x16");
  CHECK_THAT(result.findings.front().text, has("no difference"));
  CHECK_THAT(finding_of(result, "tie"), has("no copies or exchanges, so lanes do not count"));
  CHECK_THAT(finding_of(planned("--kernel 5ms --card 3090,4090"), "assumed"), has("timed on the RTX 3090"));
}

TEST_CASE("exchanges without peer access get a wide range, and several jobs each get a table that report shows again") {
  const Scratch scratch;
  const std::string serve = scratch.write("serve.toml", "kernel = '1ms'\nall_reduce = '8MB'\nwait = 'auto'");
  const std::string train = scratch.write("train.toml", "kernel = '90ms'\nwait = 'auto'");
  const Result result = planned(serve + " --gpus 4 --machine epyc-sp3 --card 3090,A6000");
  const auto spread = [](const CellResult& cell) {
    return cell[Metric::steps_per_s].high / cell[Metric::steps_per_s].low;
  };
  CHECK(result.cells.at(1)[Metric::steps_per_s].value > 1.2 * result.cells.at(0)[Metric::steps_per_s].value);
  CHECK(spread(result.cells.at(0)) > 2 * spread(result.cells.at(1)));
  CHECK_THAT(finding_of(result, "no-peer-access"), has("range"));

  const Outcome both =
      run_hostpace("plan --gpus 4 --machine am5-x670e,trx50", {serve, train, "--json", scratch / "p.json"});
  CHECK_THAT(both.out, has("serve, 4 GPUs, wait auto: the job's own steps") && has("train, 4 GPUs"));
  CHECK(run_hostpace("report " + (scratch / "p.json")).out == both.out);
}

TEST_CASE("doubt about exchanges does not hide a lead that comes from cores") {
  const Result result = planned("resnet-train --card 4090 --machine am5-x670e --cpu 7950x,7600");
  CHECK_THAT(finding_of(result, "verdict"), has("too few cores") && !has("within the model's error"));
}

TEST_CASE("a ranking's needs are a quota under a quota, and its upgrade may be a card with the cores for it") {
  const auto table = [](const std::string& more) {
    return run_hostpace("plan resnet-train --card 4090 --machine trx50,epyc-sp5 " + more).out;
  };
  CHECK_THAT(table("--quota 8"), !has(" cores, gen"));
  CHECK_THAT(table("--quota 16 --cores 8"), has(" cores, gen"));
  CHECK_THAT(table("--load 16"), has("a 25% faster card and "));
}

TEST_CASE("a lead is said to be within the model's error only if it is") {
  const auto verdict = [](const std::string& line) { return planned(line).findings.front().text; };
  CHECK_THAT(verdict("llm-decode --card 4090 --machine am5-x670e,wrx90"), has("within the model's error"));
  CHECK_THAT(verdict("llm-serve --gpus 4 --card l40s,4090 --machine trx50"), has("within the model's error"));
  CHECK_THAT(verdict("llm-finetune --gpus 1 --card t4,4090 --machine trx50"), !has("within the model's error"));
  // The desktop's GPUs idle most while it decodes, but it is the quicker there.
  CHECK_THAT(verdict("llm-finetune llm-decode --gpus 4 --card 5090 --machine intel-z790,wrx90"),
             has("its limit is waiting for the other GPUs (llm-finetune)"));
}

TEST_CASE("doubt about exchanges that take one route in both boxes is named, and not called the model's error") {
  const auto verdict = [](const std::string& line) { return planned("llm-finetune " + line).findings.front().text; };
  for (const std::string machines : {"desktop-x8-x8,trx50", "am5-x670e,wrx90"})
    CHECK_THAT(verdict("--card 4090 --machine " + machines), has("equally good at exchanges") && !has("model's error"));
  CHECK_THAT(verdict("--card 4090 --machine riser-rig,wrx90 --gpus 4"), !has("The lead"));
  CHECK_THAT(verdict("--card t4,4090 --machine am5-x670e"), !has("equally good"));
}

TEST_CASE("the next upgrade is the cores that a box lacks, if they buy more than relieving its limit") {
  // With one kernel in a step, graphs are no remedy.
  const std::string out = printed(
      "llm-decode --card 4090 --machine am5-x670e,trx50 --load 24 --depth 1 --waits 1 --kernel 1ms --host-work 4ms");
  CHECK_THAT(out, has("launching  25 cores, any link  9 more cores"));
  CHECK_THAT(out, has("launching  25 cores, any link  a 10% faster CPU: "));
}

TEST_CASE("for several jobs on one box, the findings shown are about the verdict's job") {
  CHECK_THAT(run_hostpace("plan resnet-train llm-serve --card 4090 --machine am5-x670e").out,
             has("at worst (llm-serve)") && has("* [llm-serve] With auto, one more core"));
}

TEST_CASE("a box that cannot be built takes no place from one that can") {
  const auto verdict = [](const std::string& parts) {
    return planned("llm-decode --card 4090 --machine " + parts).findings.front().text;
  };
  const std::string mixed = "epyc-sp3,trx50 --cpu 9950x,7402,7960x";
  CHECK_THAT(verdict(mixed), has("the fastest is trx50 + Threadripper 7960X") && !has("9950X"));
  CHECK_THAT(printed("llm-decode --card 4090 --machine " + mixed),
             has("\n1  trx50 + Threadripper 7960X") && has("\n2  epyc-sp3 + EPYC 7402") && has("\n-  trx50 + Ryzen"));
  CHECK_THAT(verdict("trx50 --cpu 9950x,7960x"), has("can be built and run is trx50 + Threadripper 7960X"));
  CHECK_THAT(verdict("trx50 --cpu 9950x,7402"), has("The fastest is trx50 + Ryzen 9 9950X + RTX 4090 (wrong socket)"));
  CHECK_THAT(printed("llm-decode --machine trx50 --cpu 9950x,7960x --gpus 1,2,3,4 --graphs off,on"),
             has("trx50 + Ryzen 9 9950X (wrong socket)"));
}

TEST_CASE("the verdict says which situations its average leaves out, and who is fastest there") {
  const auto verdict = [](const std::string& gpus) {
    return planned("resnet-train --machine epyc-sp3,wrx90,trx50 --gpus " + gpus).findings.front().text;
  };
  CHECK_THAT(
      verdict("2,4,6,7"),
      has("leaves out 2 of 4 situations, which trx50 cannot run. For resnet-train, gpus 7, the fastest is wrx90."));
  CHECK_THAT(verdict("2,4"), !has("leaves out"));
}

TEST_CASE("a page charts every job with the table's ranges, and stars only the verdict's box") {
  const Scratch scratch;
  run_hostpace("plan resnet-train llm-serve --gpus 4 --card 3090,4090 --machine am5-x670e,trx50,epyc-sp3 --html",
               {scratch / "plan.html"});
  const std::string page = scratch.read("plan.html");
  CHECK_THAT(page, has("<b>resnet-train, 4 GPUs") && has("<b>llm-serve, 4 GPUs") && has("trx50 + RTX 4090 ★ best"));
  CHECK(page.find(" ★ best</span>") == page.rfind(" ★ best</span>"));
  CHECK_THAT(page, has("8.58 (6.65-11.1)") && !has("8.58 ±"));
}

TEST_CASE("a ranking's heading gives the number of GPUs once") {
  CHECK_THAT(run_hostpace("plan llm-serve --gpus 2,4 --machine am5-x670e,trx50").out,
             has("llm-serve, gpus 2, wait auto:"));
}

}  // namespace hostpace::test
