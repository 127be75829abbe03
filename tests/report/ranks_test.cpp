#include <sys/utsname.h>

#include "system/system_files.hpp"
#include "tests/report/samples.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

TEST_CASE("each rank writes a file of its own, and a lone process writes the one that it was given") {
  utsname system{};
  uname(&system);
  const test::Environment slurm{{"SLURM_PROCID", "3"}, {"SLURM_STEP_NUM_TASKS", "4"}};
  const auto [given, environment, written] = GENERATE_COPY(table<std::string, test::Environment, std::string>({
      {"r.json", slurm, "r.3.json"},
      {"r", {{"PMI_RANK", "0"}, {"PMI_SIZE", "2"}}, "r.0"},
      {"r-3.json", slurm, "r-3.json"},
      {"r-3-of-4.json", slurm, "r-3-of-4.3.json"},
      {"{rank}-{host}.json", slurm, std::string{"3-"} + system.nodename + ".json"},
      {"r.json", {{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "4"}}, "r.json"},
  }));
  const test::Scratch scratch;
  test::run_hostpace("plan --gpus 1 --wait spin --kernel 1ms --json", {scratch / given}, environment);
  CHECK(SystemFiles{}.list(scratch.path()) == std::vector{written});
}

// Neither case rests on timing, as the ranks share this machine's cores.
TEST_CASE("under a real mpirun, the rank with a slow link, or with a GPU too few, is the odd one out") {
  const std::string mpirun = test::program_on_path("mpirun.openmpi");
  REQUIRE_PACKAGE(!mpirun.empty(), "openmpi-bin");
  const auto [command, usual, odd, verdict] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"plan --upload 16MiB", "link = 'gen4x16'", "link = 'gen4x1'", "worse"},
      {"run --time 10ms --repeats 2", "link = 'gen4x16'\ncount = 2", "link = 'gen4x16'", "lost"},
  }));
  const test::Scratch scratch;
  std::vector<std::string> line{mpirun, "--host", "localhost:3", "--bind-to", "none"};
  if (geteuid() == 0) line.emplace_back("--allow-run-as-root");
  for (int number = 0; const std::string& gpus : {usual, odd, usual})
    scratch.write(std::to_string(number++) + "/box.toml", "format = 1\ncores_per_socket = 4\n[[gpu]]\n" + gpus);
  // Each rank picks its own machine, because Open MPI 5.0.7 crashes when it is given a command for each.
  line.insert(line.end(),
              {"-n", "3", "sh", "-c", R"(exec "$@" --machine "$0/$OMPI_COMM_WORLD_RANK/box.toml")", scratch.path()});
  const auto rank = test::hostpace_command(command + " --gpus cards --cores 1 --wait blocking --kernel 1ms",
                                           {"--json", scratch / "node.json"});
  line.insert(line.end(), rank.begin(), rank.end());
  const auto launched = test::Running{line}.finish();
  INFO(launched.out << launched.err);
  REQUIRE(launched.status == 0);

  const auto outcome = test::run_hostpace("report --json -",
                                          {scratch / "node.0.json", scratch / "node.1.json", scratch / "node.2.json"});
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 1);
  const Json worst = Json::parse(outcome.out)["changes"].at(0);
  CHECK(worst["file"] == scratch / "node.1.json");
  CHECK(worst["verdict"] == verdict);
}
