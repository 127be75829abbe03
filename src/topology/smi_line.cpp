#include "topology/smi_line.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <optional>

#include "experiment/config.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view digits = "0123456789";
// A row for 256 GPUs and as many network cards is a quarter of this.
constexpr std::size_t longest_smi_line = 16384;
constexpr int most_nvlinks = 72;

/// Less a terminal's underlines and colours, whose escape character is often lost or spelt out, and Markdown's marks.
std::string without_decoration(std::string_view line) {
  std::string text;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t end = line[at] == '[' ? line.find_first_not_of("0123456789;", at + 1) : std::string_view::npos;
    if (end != std::string_view::npos && line[end] == 'm') {
      at = end;
    } else {
      text += line[at];
    }
  }
  for (const char* mark : {"\x1b", "^[", "␛", "\uFFFD", "\r", "*", "`"}) boost::replace_all(text, mark, "");
  for (const char* gap : {"\u00A0", "|"}) boost::replace_all(text, gap, " ");
  return text;
}

void skip_any(std::string_view& text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

bool take(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

/// "GPU3" or "NV18": takes the word and its number, and returns the digits.
std::optional<std::string_view> take_numbered(std::string_view& text, std::string_view word) {
  std::string_view rest = text;
  if (!take(rest, word)) return std::nullopt;
  const std::string_view number = rest.substr(0, rest.find_first_not_of(digits));
  if (number.empty()) return std::nullopt;
  text = rest.substr(number.size());
  return number;
}

std::optional<int> take_gpu(std::string_view& text) {
  const auto number = take_numbered(text, "GPU");
  if (!number) return std::nullopt;
  return at_place("a GPU's number", [&] { return static_cast<int>(parse_count(*number, 0, most_workers - 1)); });
}

/// Cells are matched one at a time, as lost tabs fuse them: "NODENODE".
std::optional<std::string> take_cell(std::string_view& text) {
  for (const char* label : {"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC"}) {
    if (take(text, label)) return label;
  }
  const auto count = take_numbered(text, "NV");
  if (!count) return std::nullopt;
  // "NV120-31" may be NV12 and CPUs 0-31, or NV1 and CPUs 20-31.
  const bool runs_on = text.starts_with('-') || text.starts_with(',') || count->size() > 2;
  return runs_on || std::stoi(std::string{*count}) > most_nvlinks ? "" : "NV" + std::string{*count};
}

SmiHeader read_header(int first, std::string_view text) {
  SmiHeader header{.gpus = {first}};
  for (skip_any(text, blanks); const auto gpu = take_gpu(text); skip_any(text, blanks)) header.gpus.push_back(*gpu);
  std::string titles{text};
  std::erase_if(titles, [](char letter) { return blanks.find(letter) != std::string_view::npos; });
  for (const char* title : {"CPUAffinity", "NUMAAffinity", "GPUNUMAID"}) {
    if (titles.find(title) == std::string::npos) break;
    ++header.affinity_columns;
  }
  return header;
}

}  // namespace

std::variant<std::monostate, SmiHeader, SmiRow> parse_smi_line(std::string_view line) {
  if (line.size() > longest_smi_line) return {};
  const std::string plain = without_decoration(line);
  std::string_view text = plain;
  // Quoted in an email, or commented out in a script.
  skip_any(text, " \t>#");
  const auto gpu = take_gpu(text);
  if (!gpu) return {};

  SmiRow row{.gpu = *gpu};
  std::string_view after_cells = text;
  for (skip_any(text, blanks); auto cell = take_cell(text); skip_any(text, blanks)) {
    row.cells.push_back(std::move(*cell));
    after_cells = text;
  }
  if (!row.cells.empty()) {
    row.rest = after_cells;
    return row;
  }
  SmiHeader header = read_header(*gpu, text);
  if (header.gpus.size() > 1 || header.affinity_columns > 0) return header;
  return {};
}

}  // namespace hostpace
