// A table of text, and its three renderings. Whatever a cell holds stays text in each.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hostpace {

struct Table {
  struct Column {
    std::string title;
    bool numeric = false;
  };
  std::vector<Column> columns;
  /// An empty row is a gap between groups on a terminal, and is left out elsewhere.
  std::vector<std::vector<std::string>> rows;
};

std::string terminal_table(const Table& table);
std::string markdown_table(const Table& table);
std::string csv_table(const Table& table);

/// For a spreadsheet; empty unless it is finite.
std::string exact_number(double number);
/// Without control characters, which could drive the terminal.
std::string terminal_text(std::string_view text);
std::string markdown_text(std::string_view text);
/// Indented lines are code both to a reader and to Markdown, whatever they hold.
std::string code_lines(const std::string& code, std::string_view indent);
/// Broken at spaces to fit a terminal, with `first` before the first line and as many spaces before the others.
std::string wrapped(std::string_view text, std::string_view first = "");

}  // namespace hostpace
