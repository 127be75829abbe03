#include <algorithm>
#include <utility>

#include "topology/reports.hpp"
#include "topology/smi_line.hpp"

namespace hostpace {
namespace {

/// What one GPU can do to another, over all the matrices of a paste.
struct PeerEvidence {
  bool granted = false;  ///< Some capability is there, and each needs peer access.
  bool doubted = false;  ///< One is missing that may be reading or writing.
  bool denied = false;   ///< Reading or writing is missing.

  [[nodiscard]] std::optional<bool> access() const {
    return granted || doubted ? std::optional{granted && !denied} : std::nullopt;
  }
};

/// The letter after "-p2p": r and w for reads and writes, n for NVLink, a for atomics, p for PCIe. A space for none.
char capability_in(const PastedLine& line) {
  constexpr std::string_view flag = "-p2p ";
  const std::size_t at = line.text.find(flag);
  if (at == std::string::npos) return ' ';
  const std::string rest = line.text.substr(at + flag.size()) + " ";
  const std::size_t end = rest.find_first_not_of("rwnap");
  return end > 0 && std::isalpha(static_cast<unsigned char>(rest[end])) == 0 ? rest.front() : ' ';
}

}  // namespace

std::optional<SmiPeers> parse_smi_peers(PastedLines lines) {
  std::map<std::pair<int, int>, PeerEvidence> evidence;
  std::optional<SmiHeader> header;
  char announced = ' ';
  char capability = ' ';
  for (const PastedLine& line : lines) {
    if (const char letter = capability_in(line); letter != ' ') announced = letter;
    const auto parsed = parse_smi_line(line);
    if (const auto* titles = std::get_if<SmiHeader>(&parsed)) {
      header = *titles;
      capability = std::exchange(announced, ' ');
    }
    const auto* row = std::get_if<SmiRow>(&parsed);
    if (row == nullptr || !row->of_peers) continue;
    for (const auto& [other, status] : cells_by_gpu(*row, header)) {
      PeerEvidence& seen = evidence[{row->gpu, other}];
      const bool missing = status != "OK" && status != "U" && status != "X";
      seen.granted = seen.granted || status == "OK";
      seen.doubted = seen.doubted || (missing && capability != 'n' && capability != 'a');
      seen.denied = seen.denied || (missing && (capability == 'r' || capability == 'w'));
    }
  }
  if (evidence.empty()) return std::nullopt;
  SmiPeers peers;
  for (const auto& [pair, seen] : evidence) {
    if (const auto access = seen.access()) {
      bool& both_ways = peers.try_emplace(std::minmax(pair.first, pair.second), true).first->second;
      both_ways = both_ways && *access;
    }
  }
  return peers;
}

}  // namespace hostpace
