#include "output/table.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "input/words.hpp"

namespace hostpace {
namespace {

/// The terminal's own, within what is easy to read.
std::size_t line_width() {
  constexpr std::size_t narrowest = 40, widest = 110;
  winsize window{};
  const bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  return known ? std::clamp<std::size_t>(window.ws_col, narrowest, widest) : widest;
}

std::size_t shown_width(std::string_view text) {
  // Bytes that continue a UTF-8 character take no room.
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string csv_field(const std::string& text, bool numeric) {
  // A spreadsheet runs what starts with one of these, unless an apostrophe comes first.
  const std::size_t first = text.find_first_not_of(' ');
  const bool formula = !numeric && first != std::string::npos && text.find_first_of("=+-@\t\r\n") == first;
  if (!formula && text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  return fmt::format("\"{}{}\"", formula ? "'" : "", boost::replace_all_copy(text, "\"", "\"\""));
}

}  // namespace

std::string exact_number(double number) { return std::isfinite(number) ? fmt::format("{:.7g}", number) : ""; }

std::string terminal_text(std::string_view text) {
  std::string shown{text};
  std::ranges::replace_if(shown, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, ' ');
  // U+0080 to U+009F are controls too; U+009B begins an escape sequence.
  for (auto at = shown.find('\xc2'); at != std::string::npos; at = shown.find('\xc2', at + 1)) {
    if ((shown[at + 1] & 0xe0) == 0x80) shown.replace(at, 2, " ");
  }
  return shown;
}

std::string markdown_text(std::string_view text) { return escaped(terminal_text(text), "\\`*_[]<>|&~#@$"); }

std::string code_lines(const std::string& code, std::string_view indent) {
  std::string text;
  for (const auto line : std::views::split(code, '\n'))
    text.append(indent).append(terminal_text(std::string{line.begin(), line.end()})).append("\n");
  return text;
}

std::string wrapped(std::string_view text, std::string_view first) {
  static const std::size_t width = line_width();
  std::string lines{first};
  std::size_t column = first.size();
  for (const std::string& word : split(terminal_text(text), ' ')) {
    if (column > first.size()) {
      const bool fits = column + 1 + shown_width(word) <= width;
      lines += fits ? " " : "\n" + std::string(first.size(), ' ');
      column = fits ? column + 1 : first.size();
    }
    lines += word;
    column += shown_width(word);
  }
  return lines + "\n";
}

std::string terminal_table(const Table& table) {
  const auto titles = mapped(table.columns, &Table::Column::title);
  auto widths = mapped(titles, shown_width);
  for (const auto& row : table.rows) {
    for (std::size_t index = 0; index < row.size(); ++index)
      widths[index] = std::max(widths[index], shown_width(row[index]));
  }

  const auto row_text = [&](const std::vector<std::string>& row) {
    std::string line;
    for (std::size_t index = 0; index < row.size(); ++index) {
      const std::string padding(widths[index] - shown_width(row[index]), ' ');
      const std::string cell = terminal_text(row[index]);
      line += table.columns[index].numeric ? padding + cell : cell + padding;
      line += "  ";
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  };
  return row_text(titles) + sum_of(table.rows, row_text);
}

std::string markdown_table(const Table& table) {
  const auto line = [](const std::vector<std::string>& row) {
    return "| " + joined(mapped(row, markdown_text), " | ") + " |\n";
  };
  std::string text = line(mapped(table.columns, &Table::Column::title)) + "|";
  for (const Table::Column& column : table.columns) text += column.numeric ? "--:|" : "---|";
  text += "\n";
  for (const auto& row : table.rows) text += row.empty() ? "" : line(row);
  return text;
}

std::string csv_table(const Table& table) {
  std::string text;
  const auto write_row = [&](const std::vector<std::string>& row) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      text += csv_field(row[index], table.columns[index].numeric);
      text += index + 1 < row.size() ? ',' : '\n';
    }
  };
  write_row(mapped(table.columns, &Table::Column::title));
  std::ranges::for_each(table.rows, write_row);
  return text;
}

}  // namespace hostpace
