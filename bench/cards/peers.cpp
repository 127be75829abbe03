#include "bench/cards/peers.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>

#include "commands/probe/probe.hpp"
#include "gpu/burn.hpp"
#include "input/files.hpp"
#include "output/table.hpp"
#include "system/child.hpp"

namespace hostpace::bench {
namespace {

/// A figure of the probe, and nvbandwidth's test of the same.
constexpr std::array<std::pair<const char*, const char*>, 4> link_tests{
    {{"pinned up", "host_to_device_memcpy_ce"},
     {"pinned down", "device_to_host_memcpy_ce"},
     {"pinned up, while down", "host_to_device_bidirectional_memcpy_ce"},
     {"pinned down, while up", "device_to_host_bidirectional_memcpy_ce"}}};

struct Printed {
  std::vector<std::string> lines;
  Seconds taken;

  /// The number that follows `start` on a line.
  [[nodiscard]] double after(const std::string& start) const {
    for (const std::string& line : lines) {
      if (line.starts_with(start + " ")) return std::stod(line.substr(start.size()));
    }
    throw std::runtime_error("no line starts with " + start);
  }

  /// The best of a column of mixbench's table.
  [[nodiscard]] double best_in(std::size_t column) const {
    double best = 0;
    for (const std::string& line : lines) {
      const auto fields = split(line, ',');
      if (fields.size() > column && std::isdigit(line[0]) != 0) best = std::max(best, std::stod(fields[column]));
    }
    return best;
  }
};

Printed run_into(const std::vector<std::string>& arguments, const std::filesystem::path& log) {
  const Descriptor file{open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644)};
  const auto start = Clock::now();
  const Ending ending =
      Child{{.arguments = arguments, .descriptors = {{STDOUT_FILENO, file.number()}}, .own_group = false}}.wait();
  const Seconds taken = Clock::now() - start;
  if (!ending.succeeded()) throw std::runtime_error(arguments[0] + " " + ending.text());
  return {split(read_input(log, {1 << 20}), '\n'), taken};
}

}  // namespace

std::string peers_report(const Peers& peers, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  const auto hostpace = std::filesystem::read_symlink("/proc/self/exe").replace_filename("hostpace");
  const std::string saved = folder / "probe.json";
  const Printed ours = run_into({hostpace, "probe", "--json", saved}, folder / "probe.txt");
  std::vector<std::string> matching_tests{peers.nvbandwidth, "-t", "device_local_copy"};
  for (const auto& [name, test] : link_tests) matching_tests.emplace_back(test);
  const Printed nvbandwidth = run_into(matching_tests, folder / "nvbandwidth.txt");
  const Printed babelstream = run_into({peers.babelstream}, folder / "babelstream.txt");
  const Printed mixbench = run_into({peers.mixbench}, folder / "mixbench.txt");
  const probe::CardResult card = probe::probe_from(parse_json(read_input(saved, {1 << 20}), saved), saved).cards.at(0);

  Table table{{{"probe's figure"}, {"value", true}, {"peer's figure"}, {"value", true}, {"ratio", true}}};
  const auto add = [&](const std::string& name, const std::string& peer, double theirs) {
    const probe::Figure* figure = card.find(name);
    if (figure == nullptr) throw std::runtime_error("the probe gave no " + name);
    table.rows.push_back({name, rounded(figure->estimate.value), peer, rounded(theirs),
                          fmt::format("{:.3f}", figure->estimate.value / theirs)});
  };
  for (const auto& [name, test] : link_tests) {
    add(name, fmt::format("nvbandwidth {}", test), nvbandwidth.after(fmt::format("SUM {}", test)));
  }
  add("copy", "nvbandwidth device_local_copy, doubled", 2 * nvbandwidth.after("SUM device_local_copy"));
  for (const auto& [name, test] :
       {std::pair{"copy", "Copy"}, {"copy", "Mul"}, {"triad", "Add"}, {"triad", "Triad"}, {"read", "Dot"}}) {
    add(name, fmt::format("BabelStream {}", test), babelstream.after(test) / 1000);
  }
  add("read", "mixbench GB/s", std::max({mixbench.best_in(4), mixbench.best_in(8), mixbench.best_in(16)}));
  add("fp32", "mixbench single", mixbench.best_in(3));
  add("fp64", "mixbench double", mixbench.best_in(7));
  add("int32", "mixbench integer", mixbench.best_in(15));

  const Seconds theirs = nvbandwidth.taken + babelstream.taken + mixbench.taken;
  table.rows.push_back(
      {"seconds", rounded(ours.taken.count()),
       fmt::format("{} + {} + {}", rounded(nvbandwidth.taken), rounded(babelstream.taken), rounded(mixbench.taken)),
       rounded(theirs.count()), fmt::format("{:.3f}", ours.taken / theirs)});
  return card.name + ", measured\n" + terminal_table(table);
}

}  // namespace hostpace::bench
