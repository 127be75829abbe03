// Other people's real files, against the values expected of them.
#include <map>

#include "input/error.hpp"
#include "input/files.hpp"
#include "input/words.hpp"
#include "tests/support/check.hpp"
#include "tests/support/scratch.hpp"
#include "topology/load.hpp"

namespace hostpace::test {
namespace {

using ExpectedRow = std::map<std::string, std::string>;

std::vector<ExpectedRow> expected_rows(const std::filesystem::path& folder) {
  const auto lines = split(trimmed(read_input(folder / "EXPECTED.tsv", {1 << 20})), '\n');
  const auto titles = split(lines.front(), '\t');
  std::vector<ExpectedRow> rows;
  for (const std::string& line : std::span{lines}.subspan(1)) {
    auto& row = rows.emplace_back();
    for (const std::string& value : split(line, '\t')) row.emplace(titles.at(row.size()), value);
  }
  return rows;
}

TEST_CASE("public hwloc files give the expected counts and cards") {
  const auto folder = shared_folder() / "topologies";
  SKIP_UNLESS(std::filesystem::exists(folder), "no shared folder");
  const auto rows = expected_rows(folder);
  REQUIRE(!rows.empty());
  for (const ExpectedRow& row : rows) {
    INFO(row.at("file"));
    if (row.at("hwloc_2_9_loads") == "no") {
      // From 2.10 on, hwloc reads these, but leaves out the disallowed CPUs that their rows count.
      const auto message = message_of<InputError>([&] { load_topology(folder / row.at("file")); });
      CHECK_THAT(message, has("--export-xml-flags v2") || has("nothing was thrown"));
      continue;
    }
    const Topology topology = load_topology(folder / row.at("file"));
    CHECK(topology.packages == std::stoi(row.at("packages")));
    CHECK(topology.numa_nodes == std::stoi(row.at("numa_nodes")));
    CHECK(topology.cores == std::stoi(row.at("cores")));
    CHECK(topology.pus == std::stoi(row.at("pus")));
    CHECK(std::ranges::count(topology.parts, Part::Kind::other_gpu, &Part::kind) == std::stoi(row.at("other_gpus")));
    REQUIRE(std::ssize(topology.gpus) == std::stoi(row.at("nvidia_gpus")));
    if (topology.gpus.empty()) continue;
    CHECK(topology.gpus[0].bus_id == row.at("first_nvidia_bus_id"));
    CHECK(fmt::format("{:.2f}", topology.parts[topology.gpus[0].part].gbps.value_or(0)) ==
          row.at("first_nvidia_link_gbps"));
  }
}

TEST_CASE("public pastes give the expected GPUs, CPUs and links") {
  const auto folder = shared_folder() / "topo-m";
  SKIP_UNLESS(std::filesystem::exists(folder), "no shared folder");
  const auto rows = expected_rows(folder);
  REQUIRE(!rows.empty());
  for (const ExpectedRow& row : rows) {
    INFO(row.at("file"));
    const Topology topology = load_topology(folder / row.at("file"));
    REQUIRE(std::ssize(topology.gpus) == std::stoi(row.at("gpus")));
    CHECK((topology.gpus[0].cpus.empty() ? "-" : cpu_list(topology.gpus[0].cpus)) == row.at("gpu0_cpu_affinity"));
    CHECK((topology.gpus.size() > 1 ? topology.links[0][1] : "-") == row.at("gpu0_gpu1_link"));
  }
}

}  // namespace
}  // namespace hostpace::test
