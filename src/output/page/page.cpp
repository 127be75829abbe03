#include "output/page/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "findings/findings.hpp"
#include "output/page/markup.hpp"

extern "C" const char hostpace_chart_js[], hostpace_chart_licence[], hostpace_page_css[], hostpace_page_js[];

namespace hostpace {
namespace {

// A browser lays out only what is open, and only what is outside a template.
constexpr std::size_t sections_open = 8;
constexpr std::size_t rows_shown = 60;
// A cell with more letters may be broken over lines.
constexpr std::size_t longest_short_cell = 28;

std::string script_html(const std::string& json) {
  return json.empty() ? "" : "<script type=\"application/json\">" + json + "</script>\n";
}

std::string pictures_html(std::span<const Picture> pictures) {
  std::string html;
  for (const Picture& picture : pictures) {
    const auto* bars = std::get_if<Bars>(&picture);
    html += bars != nullptr ? bars_html(*bars) : script_html(chart_data(std::get<Chart>(picture)));
  }
  return html.empty() ? "" : "<div class=\"charts\">\n" + html + "</div>\n";
}

std::string fix_html(const std::string& fix) {
  const std::string lines = code_lines(fix, "");
  return lines.empty() ? "" : "<div class=\"fix\">" + element("pre", lines.substr(0, lines.size() - 1)) + "</div>\n";
}

std::string findings_list(std::span<const Finding> findings, std::optional<Source> usual) {
  std::string html = "<ul>\n";
  for (const Finding& finding : findings) {
    const bool predicted = finding.source == Source::predicted;
    html += (predicted ? "<li class=\"predicted\">" : "<li>") + element("p", text_with_source(finding, usual)) +
            fix_html(finding.fix) + "</li>\n";
  }
  return html + "</ul>\n";
}

std::string findings_html(std::span<const Finding> shown, std::span<const Finding> folded,
                          std::optional<Source> usual) {
  if (shown.empty() && folded.empty()) return "";
  std::string html = "<section id=\"findings\">\n<h2>Other findings</h2>\n" + findings_list(shown, usual);
  if (!folded.empty())
    html +=
        fmt::format("<details><summary>{} more</summary>\n{}</details>\n", folded.size(), findings_list(folded, usual));
  return html + "</section>\n";
}

std::string section_id(std::size_t index) { return fmt::format("part-{}", index + 1); }

bool has_content(const Picture& picture) {
  const auto* bars = std::get_if<Bars>(&picture);
  return bars != nullptr ? !bars->bars.empty() : !std::get<Chart>(picture).series.empty();
}

std::string verdict_chart_html(const Document& document) {
  if (!document.charts.empty()) return pictures_html(std::span{document.charts}.first(1));
  for (std::size_t index = 0; index < document.sections.size(); ++index) {
    const Section& section = document.sections[index];
    if (const auto first = std::ranges::find_if(section.charts, has_content); first != section.charts.end())
      return pictures_html({first, 1});
    if (std::ranges::count_if(section.cells, &CellResult::has_figures) > 1)
      return fmt::format("<div class=\"charts\" data-sweep=\"{}\"></div>\n", section_id(index));
  }
  return "";
}

std::string links_html(const Document& document, bool has_findings) {
  std::string html = "<nav aria-label=\"The rest of this page\"><ul>\n";
  std::set<std::string_view> linked;
  const auto link = [&](std::string_view id, std::string_view text) {
    if (!text.empty() && linked.insert(text).second)
      html += fmt::format("<li><a href=\"#{}\">{}</a>\n", id, html_text(text));
  };
  if (has_findings) link("findings", "Other findings");
  for (std::size_t index = 0; index < std::min(document.sections.size(), sections_open); ++index) {
    // A sweep's heading is its name, in brackets, and then all that it holds constant.
    const std::string_view heading = document.sections[index].heading;
    const bool is_sweep = !document.sections[index].cells.empty();
    link(section_id(index), heading.starts_with('[') ? heading.substr(1, heading.find("] ") - 1)
                            : is_sweep               ? "Charts and table"
                                                     : heading.substr(0, heading.find_first_of(":;")));
  }
  if (!document.topologies.empty()) link("topology", "Topology");
  link("about", "About these figures");
  return html + "</ul></nav>\n";
}

/// The verdict, its chart, what to paste, and links; then the other findings.
std::string opening_html(const Document& document) {
  std::vector<Finding> rest = document.findings;
  const std::vector<Finding> leading = leading_findings(rest);
  std::ranges::stable_partition(rest, [&](const Finding& each) { return std::ranges::count(leading, each) > 0; });
  rest = with_each_fix_once(rest);
  std::string answer = document.lead.empty() ? document.title : document.lead.front();
  const std::optional<Source> source = rest.empty() ? std::nullopt : rest.front().source;
  std::string fix;
  if (!rest.empty()) {
    answer = rest.front().text;
    fix = fix_html(rest.front().fix);
    rest.erase(rest.begin());
  }
  auto shown = std::max<std::ptrdiff_t>(std::ssize(leading) - 1, 0);
  const auto cure =
      std::find_if(rest.begin(), rest.begin() + shown, [](const Finding& each) { return !each.fix.empty(); });
  if (fix.empty() && cure != rest.begin() + shown) {
    fix = "<div>" + element("p", text_with_source(*cure, source)) + fix_html(cure->fix) + "</div>\n";
    rest.erase(cure);
    --shown;
  }
  const bool has_badge = source && !answer.ends_with(name_of(*source) + ")");
  const std::string more_charts = document.charts.empty() ? "" : pictures_html(std::span{document.charts}.subspan(1));
  return fmt::format("<section id=\"verdict\">\n<p class=\"answer\">{}{}</p>\n{}{}{}</section>\n{}{}",
                     html_text(answer), has_badge ? " " + badge(*source) : "", verdict_chart_html(document), fix,
                     links_html(document, !rest.empty()), more_charts,
                     findings_html({rest.begin(), rest.begin() + shown}, {rest.begin() + shown, rest.end()}, source));
}

std::string about_html(const Document& document) {
  const std::array meanings{"On real hardware.", "Real, but several workers had a stream each on one card.",
                            "Real threads and scheduler; each GPU was a queue of deadlines.",
                            "From a model, not measured. Its figures are in italics, and its lines are dashed."};
  std::string html = "<section id=\"about\">\n<h2>About these figures</h2>\n" + element("p", document.about);
  for (const std::string& line : document.lead) html += element("p", line);
  for (const Source source : document.sources)
    html += fmt::format("<p>{} {}</p>\n", badge(source), meanings.at(static_cast<std::size_t>(source)));
  return html + "</section>\n";
}

std::string table_html(const Table& table) {
  if (table.rows.empty()) return "";
  std::string html = "<div class=\"table\" tabindex=\"0\"><table>\n<thead><tr>";
  for (const auto& [title, numeric] : table.columns) html += (numeric ? "<th class=n>" : "<th>") + html_text(title);
  html += "</thead>\n<tbody>\n";
  std::size_t count = 0;
  bool gap = false;
  for (const auto& row : table.rows) {
    const bool follows_gap = std::exchange(gap, row.empty());
    if (row.empty()) continue;
    if (count++ == rows_shown) html += "<template>";
    html += follows_gap ? "<tr class=gap>" : "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column)
      html.append(row[column].size() > longest_short_cell ? "<td class=long>"
                  : table.columns[column].numeric         ? "<td class=n>"
                                                          : "<td>")
          .append(html_text(row[column]));
    html += "</tr>\n";
  }
  if (count <= rows_shown) return html + "</tbody></table></div>\n";
  return html + fmt::format("</template></tbody></table></div>\n<noscript>The first {} of {} rows.</noscript>\n",
                            rows_shown, count);
}

std::string section_html(const Section& section, std::set<Source> sources, std::size_t index) {
  // A measured page may have one table that is not.
  const bool is_labelled = section.heading.ends_with("(predicted)");
  if (is_labelled) sources = {Source::predicted};
  if (!section.cells.empty()) sources.clear();
  for (const CellResult* cell : section.cells) {
    if (cell->has_figures()) sources.insert(cell->source);
  }
  std::string html = fmt::format("<details id=\"{}\" class=\"section{}\"{}>\n<summary><h2>{}</h2>", section_id(index),
                                 sources == std::set{Source::predicted} ? " predicted" : "",
                                 index < sections_open ? " open" : "", html_text(section.heading));
  for (const Source source : sources) {
    if (!is_labelled && !section.heading.ends_with("; " + name_of(source))) html += " " + badge(source);
  }
  return html + "</summary>\n" + script_html(sweep_data(section.cells)) + pictures_html(section.charts) +
         table_html(section.table) + "</details>\n";
}

std::string topology_html(const TopologyRecord& topology, bool first) {
  std::string html = fmt::format("<section class=\"topology\"{}>\n", first ? " id=\"topology\"" : "") +
                     element("h2", "Topology: " + topology.name) + element("p", topology.summary);
  int open = 0;
  const auto close_to = [&](int depth) {
    for (; open > depth; --open) html += "</ul></li>\n";
  };
  html += "<ul>\n";
  for (const auto& [depth, kind, title, facts] : topology.boxes) {
    close_to(depth);
    html += fmt::format("<li data-kind=\"{}\">{}{}<ul>", html_text(kind), element("b", title), element("span", facts));
    ++open;
  }
  close_to(0);
  return html + "</ul>\n</section>\n";
}

std::string credits_html() {
  const std::string written = "Written by hostpace " HOSTPACE_VERSION;
  if (!pages_have_charts()) return element("p", written + ", which was built without Chart.js and so draws no charts.");
  return fmt::format("<details><summary>{}. Charts by Chart.js, under its licence.</summary>\n{}</details>\n", written,
                     element("pre", +hostpace_chart_licence));
}

}  // namespace

bool pages_have_charts() { return hostpace_chart_js[0] != '\0'; }

std::string document_as_html(const Document& document) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" "
      "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
      "{}<style>\n{}</style>\n</head>\n<body>\n{}<main>\n{}",
      element("title", "hostpace: " + document.title), +hostpace_page_css, element("h1", document.title),
      opening_html(document));
  for (std::size_t count = 0; const Section& section : document.sections)
    html += section_html(section, document.sources, count++);
  for (const TopologyRecord& topology : document.topologies)
    html += topology_html(topology, &topology == document.topologies.data());
  html += about_html(document);
  return html +
         fmt::format(
             "</main>\n<footer>\n{}</footer>\n<script>\n{}\n</script>\n<script>\n{}</script>\n</body>\n</html>\n",
             credits_html(), +hostpace_chart_js, +hostpace_page_js);
}

}  // namespace hostpace
