// What a plan takes for granted, and says without --all.
#include "tests/plan/planned.hpp"

namespace hostpace::test {

TEST_CASE("what was assumed about a paste is shown, and takes no answer's place") {
  const Scratch scratch;
  const std::string paste = scratch.write("paste.txt",
                                          "\tGPU0\tGPU1\tCPU Affinity\n"
                                          "GPU0\t X \tPHB\t0-23\n"
                                          "GPU1\tPHB\t X \t0-23\n");
  const std::string out = run_hostpace("plan resnet-train --card 4090 --machine", {paste}).out;
  CHECK_THAT(out, has("* Assumed: a CPU as quick as") && has("one more core buys"));
}

TEST_CASE("parts that may not fit their machine are said to be assumed") {
  const Scratch scratch;
  const std::string baseboard = scratch.write("baseboard.txt",
                                              "\tGPU0\tGPU1\tGPU2\tCPU Affinity\n"
                                              "GPU0\t X \tNV12\tNV12\t0-23\n"
                                              "GPU1\tNV12\t X \tNV12\t0-23\n"
                                              "GPU2\tNV12\tNV12\t X \t0-23\n");
  const auto assumed = [](const std::string& line) { return finding_of(planned("llm-finetune " + line), "assumed"); };
  CHECK_THAT(assumed("--machine am5-x670e,two-switches --cpu 7950x"),
             has("would not fit (for two-switches + Ryzen 9 7950X)"));
  CHECK_THAT(assumed("--machine am5-x670e --card h200,4090"), has("fits no PCIe slot (for am5-x670e + H200)"));
  CHECK_THAT(assumed("--card h200,3090 --machine " + baseboard),
             has("none does (for baseboard + RTX 3090)") && !has("no PCIe slot"));
  CHECK_THAT(assumed("--machine trx50 --card 4090-laptop"), has("a laptop's GPU"));
  for (const char* fitting : {"--machine trx50 --card 4090", "--card h200 --cpu 7950x"})
    CHECK_THAT(assumed(fitting), !has("though") && !has("baseboard"));
}

TEST_CASE("a file's GPUs that leave slots empty are said, with the flag that fills them") {
  const Scratch scratch;
  const std::string step = scratch.write("step.toml", "gpus = 1\nkernel = '1ms'\nwait = 'auto'");
  const auto said = [](const std::string& line) { return finding_of(planned(line), "assumed-gpus"); };
  CHECK_THAT(said(step + " --machine trx50,cloud-vm,server-8gpu"),
             has("only 1 GPU for step. Give --gpus 4 to fill trx50; or --gpus 8 to fill server-8gpu."));
  CHECK_THAT(run_hostpace("plan --machine trx50", {step}).out, has("* Slots are left empty"));
  for (const std::string& line : {step, step + " --machine trx50 --gpus 1", std::string{"llm-decode --machine trx50"}})
    CHECK_THAT(said(line), has("no such finding"));
}

TEST_CASE("the route of one box's exchanges is shown, and takes no answer's place") {
  const auto shown = [](const std::string& card) {
    return run_hostpace("plan llm-serve --machine trx50 --card " + card).out;
  };
  CHECK_THAT(shown("4090"), has("* Without peer access") && has("one more core buys"));
  CHECK_THAT(shown("a6000"), has("NCCL_P2P_LEVEL") && has("one more core buys"));
}

TEST_CASE("a refused cell is named by its box, and by no setting that the parts gave it") {
  const auto refusal = [](const std::string& gpus) {
    return finding_of(planned("resnet-train --machine trx50,server-8gpu --gpus " + gpus), "refused");
  };
  CHECK(refusal("6") == "The cell with [trx50]: refused, as trx50 has only 4 GPUs.");
  CHECK(refusal("4,6") == "The cell with [trx50] gpus 6: refused, as trx50 has only 4 GPUs.");
}

TEST_CASE("a CPU for another socket is said not to fit, and one for the same socket is not mentioned") {
  const std::string job = "llm-decode --machine am5-x670e,intel-z790 --card 3090,4090 --cpu 13900k";
  const Result result = planned(job);
  CHECK(result.findings.at(1).kind == "wrong-socket");
  CHECK_THAT(result.findings[1].text, has("The Core i9-13900K (socket LGA1700) does not fit am5-x670e (AM5). Such"));
  CHECK_THAT(finding_of(result, "assumed"), !has("socket"));
  CHECK_THAT(run_hostpace("plan " + job).out, has("am5-x670e + Core i9-13900K + RTX 4090 (wrong socket)") &&
                                                  !has("intel-z790 + Core i9-13900K + RTX 4090 (wrong socket)"));
  CHECK_THAT(run_hostpace("plan llm-decode --machine am5-x670e --cpu 7800x3d --all").out, !has("socket"));
}

TEST_CASE("a machine and a catalogue may give a socket, and without one the CPU is assumed to fit") {
  const Scratch scratch;
  const std::string board =
      scratch.write("board.toml", "cpu_socket = 'lga 1700'\ncores_per_socket = 8\n[[gpu]]\nlink = 'gen4x16'");
  const std::string cpus = scratch.write("cpus.toml",
                                         "[cpu]\n"
                                         "plain = {cores = 8, threads = 16, speed = 2000}\n"
                                         "placed = {like = 'plain', socket = 'AM4'}");
  const auto with = [&](const std::string& cpu) {
    const Result result = planned("llm-decode --machine " + board + " --catalogue " + cpus + " --cpu " + cpu);
    return finding_of(result, "wrong-socket") + finding_of(result, "assumed");
  };
  CHECK_THAT(with("13900k"), !has("socket"));
  CHECK_THAT(with("placed"), has("(socket AM4) does not fit board (lga 1700)") && !has("would not fit"));
  CHECK_THAT(with("plain"), has("would not fit") && !has("does not fit"));
}

TEST_CASE("each shipped platform takes other CPUs of its socket") {
  for (const char* parts : {"intel-z790 --cpu 12400f", "trx50 --cpu 9970x", "wrx90 --cpu 9995wx",
                            "xeon-w790 --cpu w9-3495x", "epyc-sp3 --cpu 7543", "epyc-sp5 --cpu 9655"})
    CHECK_THAT(run_hostpace(std::string{"plan llm-decode --machine "} + parts).out, has("Verdict") && !has("socket"));
}

TEST_CASE("a shipped machine is the same with its own CPU named") {
  for (const std::string machine : {"am5-x670e", "intel-z790", "trx50", "wrx90", "xeon-w790", "epyc-sp3", "epyc-sp5"}) {
    CAPTURE(machine);
    const std::string job = "resnet-train --card 5090 --machine " + machine;
    const CellResult own = planned(job).cells.at(0);
    const Result named = parse_result(run_hostpace("plan --json - " + job, {"--cpu", own.config.cpu}).out, "plan");
    CHECK(named.cells.at(0).config.cores == own.config.cores);
    CHECK(named.cells.at(0)[Metric::steps_per_s] == own[Metric::steps_per_s]);
  }
}

TEST_CASE("efficiency cores are said to count as fast ones where the job needs them") {
  const auto assumed = [](const std::string& line) { return finding_of(planned(line + " --card 5090"), "assumed"); };
  CHECK_THAT(assumed("resnet-train --machine am5-x670e,intel-z790"),
             has("16 efficiency cores of the Core i9-14900K") && has("(for intel-z790 + RTX 5090)"));
  CHECK_THAT(assumed("resnet-train --cpu 265k"), has("12 efficiency cores"));
  CHECK_THAT(assumed("llm-decode --machine intel-z790"), !has("efficiency"));
}

TEST_CASE("a machine's CPU that the catalogue lacks is named, with those that are close") {
  const Scratch scratch;
  const auto said = [&](const std::string& cpu, const std::string& more = "") {
    const std::string box =
        scratch.write("box.toml", "cpu = '" + cpu + "'\ncores_per_socket = 8\n[[gpu]]\nlink = 'gen4x16'");
    return finding_of(planned("llm-decode --machine " + box + more), "unknown-cpu");
  };
  CHECK_THAT(said("Ryzen 7 7700Z"), has("'Ryzen 7 7700Z', is not in the catalogue") && has("mean Ryzen 7 7700X or"));
  CHECK_THAT(said("Z80"), has("not in the catalogue") && !has("Did you mean"));
  CHECK_THAT(said("Ryzen 7 7700X"), has("no such finding"));
  CHECK_THAT(said("Z80", " --cpu 7700x"), has("no such finding"));
}

TEST_CASE("every box that drops out of a comparison is explained, and sets no assumption apart") {
  const std::string job = "resnet-train --gpus 6 --card 4090 --machine trx50,am5-x670e,epyc-sp3";
  CHECK_THAT(run_hostpace("plan " + job).out, has("trx50 has only") && has("am5-x670e has only"));
  CHECK(finding_of(planned(job), "assumed") == "Assumed: that the job fits in each card's memory.");
}

}  // namespace hostpace::test
