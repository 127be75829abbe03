#include <sys/utsname.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <filesystem>
#include <limits>

#include "input/error.hpp"
#include "input/units.hpp"
#include "output/output_file.hpp"

namespace hostpace {
namespace {

struct Rank {
  std::int64_t number = 0;
  std::int64_t of = 1;
};

Rank own_rank() {
  // Open MPI, then MPICH and Intel MPI, then Slurm, which is last because mpirun may be started from inside a step.
  // A batch script has SLURM_PROCID too, but only a step has SLURM_STEP_NUM_TASKS.
  constexpr std::array launchers{std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                 std::pair{"PMI_RANK", "PMI_SIZE"}, std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  const auto count_in = [](const char* variable) {
    return at_place(variable, [&] { return parse_count(std::getenv(variable), 0, std::numeric_limits<int>::max()); });
  };
  for (const auto& [number, size] : launchers) {
    if (std::getenv(number) != nullptr && std::getenv(size) != nullptr) return {count_in(number), count_in(size)};
  }
  return {};
}

/// A script may have put the rank in already. Only the name's last number counts, so two ranks never both find theirs.
bool ends_in_rank(const std::string& name, const std::string& rank) {
  const auto last = name.find_last_of("0123456789");
  if (last == std::string::npos) return false;
  const auto first = name.find_last_not_of("0123456789", last) + 1;
  return name.substr(first, last + 1 - first) == rank;
}

}  // namespace

std::string path_for_this_rank(const std::string& path) {
  const auto [number, ranks] = own_rank();
  const std::string rank = std::to_string(number);
  const std::filesystem::path file{path};
  std::string named = path;
  if (ranks > 1 && !is_stream(file) && path.find("{rank}") == std::string::npos && !ends_in_rank(file.filename(), rank))
    named.insert(named.size() - file.extension().string().size(), "." + rank);

  utsname system{};
  uname(&system);
  boost::replace_all(named, "{rank}", rank);
  boost::replace_all(named, "{host}", system.nodename);
  return named;
}

}  // namespace hostpace
