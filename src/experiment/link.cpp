#include "experiment/link.hpp"

#include <array>
#include <regex>

#include "input/error.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

// GB/s per lane for generations 1 to 6: 8b/10b coding, then 128b/130b, then 242-of-256-byte flits.
constexpr std::array lane_gbps{0.25, 0.5, 0.985, 1.969, 3.938, 7.563};

// Packet headers and flow control take the rest. An H200's gen5 x16 link carries 79% up and 86% down.
constexpr double copy_efficiency = 0.82;

constexpr std::size_t longest_link_name = 32;

}  // namespace

Link parse_link(std::string_view text) {
  static const std::regex form{R"((?:pcie)? *(?:gen)? *([1-6])(?:\.0)?[ -]*x *(1|2|4|8|16))"};
  const std::string name = lower_case(trimmed(text));
  std::smatch parts;
  if (name.size() > longest_link_name || !std::regex_match(name, parts, form)) {
    throw InputError("{} is not a link; give a generation from 1 to 6 and 1, 2, 4, 8 or 16 lanes, as in gen3x8",
                     in_quotes(text));
  }
  return {std::stoi(parts[1]), std::stoi(parts[2])};
}

std::string to_text(Link link) { return fmt::format("gen{}x{}", link.generation, link.lanes); }

double line_gbps(Link link) { return lane_gbps.at(static_cast<std::size_t>(link.generation - 1)) * link.lanes; }

double copy_gbps(Link link) { return line_gbps(link) * copy_efficiency; }

Seconds copy_time(Link link, Bytes bytes) {
  return Seconds{static_cast<double>(bytes.count) / (copy_gbps(link) * 1e9)};
}

}  // namespace hostpace
