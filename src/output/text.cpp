#include "output/text.hpp"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "findings/findings.hpp"
#include "findings/fixes.hpp"

namespace hostpace {
namespace {

constexpr std::ptrdiff_t most_rows_shown = 100;

// ANSI codes, which take their colours from the terminal's own theme.
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";
constexpr std::string_view yellow = "33";
constexpr std::string_view cyan = "36";

/// `lines` is empty, or ends with a newline.
std::string painted(const std::string& lines, std::string_view code, const TextStyle& style) {
  if (!style.colour || lines.empty()) return lines;
  return fmt::format("\033[{}m{}\033[0m\n", code, lines.substr(0, lines.size() - 1));
}

/// With an empty line between them.
std::string join_blocks(std::vector<std::string> blocks) {
  std::erase(blocks, "");
  return joined(blocks, "\n");
}

/// Version 0.1 began some verdicts with the word itself.
std::string verdict_label(const Finding& finding, const std::string& label) {
  return finding.text.starts_with("Verdict") ? "" : label;
}

std::string bullets(std::span<const Finding> findings, std::optional<Source> usual, const TextStyle& style) {
  return sum_of(findings, [&](const Finding& finding) {
    const std::string words = wrapped(text_with_source(finding, usual), "* ");
    const bool warns = finding.weight == Weight::warning || finding.weight == Weight::premise;
    return (warns ? painted(words, yellow, style) : words) + painted(code_lines(finding.fix, "      "), cyan, style);
  });
}

std::string tree_text(const TopologyRecord& topology) {
  const auto& boxes = topology.boxes;
  std::vector<std::string> lines(boxes.size());
  // From the end, to know at each depth whether a sibling is still to come.
  std::vector<bool> more;
  for (std::size_t index = boxes.size(); index-- > 0;) {
    const auto& [depth, kind, title, facts] = boxes[index];
    more.resize(depth + 1);
    for (int above = 0; above < depth; ++above) lines[index] += more[above] ? "│  " : "   ";
    lines[index] +=
        (more[depth] ? "├─ " : "└─ ") + terminal_text(facts.empty() ? title : fmt::format("{}: {}", title, facts));
    more[depth] = true;
  }
  return joined(lines, "\n");
}

std::string section_text(const Section& section, const TextStyle& style) {
  const auto& rows = section.table.rows;
  const auto shown_end = style.all || std::ssize(rows) <= most_rows_shown ? rows.end() : rows.begin() + most_rows_shown;
  const auto left = std::count_if(shown_end, rows.end(), [](const auto& row) { return !row.empty(); });
  return painted(section.heading.empty() ? "" : wrapped(section.heading), bold, style) +
         terminal_table({section.table.columns, {rows.begin(), shown_end}}) +
         painted(left == 0 ? "" : fmt::format("--all shows {}.\n", counted(left, "more row")), faint, style);
}

std::vector<Finding> findings_shown(const Document& document, bool all) {
  return with_each_fix_once(all ? document.findings : leading_findings(document.findings));
}

}  // namespace

TextStyle style_of_stdout(bool all) {
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0) return {all};
  const auto variable = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  return {all, variable("NO_COLOR").empty() && variable("TERM") != "dumb",
          window.ws_row > 0 ? std::optional<std::size_t>{window.ws_row} : std::nullopt};
}

std::string findings_for_terminal(std::span<const Finding> findings) {
  return bullets(with_each_fix_once(findings), {}, {});
}

std::string document_for_terminal(const Document& document, const TextStyle& style) {
  auto findings = findings_shown(document, style.all);
  for (Finding& finding : findings) {
    if (!document.command.empty() && finding.fix.ends_with(" " + any_command))
      finding.fix.replace(finding.fix.size() - any_command.size(), any_command.size(), document.command);
  }
  std::string verdict, others;
  if (!findings.empty()) {
    verdict = painted(wrapped(text_with_source(findings[0]), verdict_label(findings[0], "Verdict: ")), bold, style) +
              painted(code_lines(findings[0].fix, "      "), cyan, style);
    others = bullets(std::span{findings}.subspan(1), findings[0].source, style);
  }
  std::string subject = document.about.empty() ? "" : wrapped(document.about);
  for (const std::string& line : document.lead) subject += wrapped(line);
  for (const TopologyRecord& topology : document.topologies) {
    if (document.about_topologies) subject += code_lines(tree_text(topology), "");
  }
  std::vector blocks{verdict, others, subject};
  std::int64_t tables_left = 0;
  for (const Section& section : document.sections) {
    if (section.table.rows.empty()) continue;
    if (section.detail && !style.all) {
      ++tables_left;
    } else {
      blocks.push_back(section_text(section, style));
    }
  }
  std::vector<std::string> left;
  if (const auto count = std::ssize(document.findings) - std::ssize(findings))
    left.push_back(counted(count, "more finding"));
  if (tables_left > 0) left.push_back(counted(tables_left, "more table"));
  if (!left.empty())
    blocks.push_back(painted(fmt::format("--all shows {}.\n", fmt::join(left, " and ")), faint, style));

  const std::string text = join_blocks(std::move(blocks));
  const bool scrolls = style.height && static_cast<std::size_t>(std::ranges::count(text, '\n')) >= *style.height;
  return scrolls ? join_blocks({text, verdict}) : text;
}

std::string document_as_markdown(const Document& private_document, bool all) {
  const Document document = anonymous(private_document);
  const auto findings = findings_shown(document, all);
  std::vector blocks{std::string{markdown_mark}};
  for (const Finding& finding : findings) {
    const bool first = &finding == findings.data();
    const std::string text = markdown_text(text_with_source(finding, first ? std::nullopt : findings[0].source));
    blocks.push_back((first ? verdict_label(finding, "**Verdict:** ") : "- ") + text + "\n");
    blocks.push_back(code_lines(finding.fix, first ? "    " : "      "));
  }
  for (const std::string& line : document.lead) blocks.push_back(markdown_text(line) + "\n");
  for (const TopologyRecord& topology : document.topologies) {
    if (document.about_topologies) blocks.push_back(code_lines(tree_text(topology), "    "));
  }
  for (const Section& section : document.sections) {
    if (section.table.rows.empty()) continue;
    if (!section.heading.empty()) blocks.push_back("**" + markdown_text(trimmed(section.heading)) + "**\n");
    blocks.push_back(markdown_table(section.table));
  }
  return join_blocks(std::move(blocks));
}

}  // namespace hostpace
