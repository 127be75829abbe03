#include "report/result_views.hpp"

#include <fmt/core.h>

#include <set>

#include "report/result_tables.hpp"

namespace hostpace {
namespace {

std::string heading_of(const SweepTable& sweep) {
  return sweep.name.empty() ? sweep.constants : fmt::format("[{}] {}", sweep.name, sweep.constants);
}

std::string tables_for_terminal(const Result& result, bool figures) {
  std::string text = (result.about.empty() ? "" : wrapped(result.about)) + wrapped(machine_line(result.machine));
  for (const SweepTable& sweep : sweep_tables(result, figures))
    text += "\n" + wrapped(heading_of(sweep)) + terminal_table(sweep.table);
  return text;
}

/// Indented lines are code both to a reader and to Markdown, whatever they hold.
template <class Paragraph>
std::string list_findings(std::span<const Finding> findings, Paragraph paragraph, std::string_view around_fix) {
  std::string text;
  std::set<std::string> shown_fixes;
  for (const Finding& finding : findings) {
    text += paragraph(finding.text);
    if (finding.fix.empty() || !shown_fixes.insert(finding.fix).second) continue;
    text += around_fix;
    for (const std::string& line : split(finding.fix, '\n')) text += "      " + terminal_text(line) + "\n";
    text += around_fix;
  }
  return text;
}

}  // namespace

std::string findings_for_terminal(std::span<const Finding> findings) {
  return list_findings(findings, [](const std::string& text) { return wrapped(text, "* "); }, "");
}

std::string findings_as_markdown(std::span<const Finding> findings) {
  return list_findings(findings, [](const std::string& text) { return "- " + markdown_text(text) + "\n"; }, "\n");
}

std::string result_for_terminal(const Result& result) {
  return tables_for_terminal(result, true) +
         (result.findings.empty() ? "" : "\n" + findings_for_terminal(result.findings));
}

std::string result_as_markdown(const Result& result) {
  std::string text = result.about.empty() ? "" : markdown_text(result.about) + "\n\n";
  text += markdown_text(machine_line(result.machine)) + "\n\n" + findings_as_markdown(result.findings);
  for (const SweepTable& sweep : sweep_tables(result)) {
    text += "\n**" + markdown_text(heading_of(sweep)) + "**\n\n" + markdown_table(sweep.table);
  }
  return text;
}

std::string cells_for_terminal(const Result& result) { return tables_for_terminal(result, false); }

}  // namespace hostpace
