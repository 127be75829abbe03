#include "output/document.hpp"

namespace hostpace {

std::vector<Finding> with_each_fix_once(std::span<const Finding> findings) {
  std::vector<Finding> shown{findings.begin(), findings.end()};
  std::set<std::string> fixes;
  for (Finding& finding : shown) {
    if (!fixes.insert(finding.fix).second) finding.fix.clear();
  }
  return shown;
}

std::string text_with_source(const Finding& finding, std::optional<Source> usual) {
  if (!finding.source || finding.source == usual) return finding.text;
  const std::string label = "(" + name_of(*finding.source);
  return finding.text.find(label) == std::string::npos ? finding.text + " " + label + ")" : finding.text;
}

Document anonymous(Document document) {
  const auto redact = redactor(document.withheld);
  document.about.clear();
  std::ranges::for_each(document.lead, std::cref(redact));
  for (Finding& finding : document.findings) {
    redact(finding.text);
    redact(finding.fix);
  }
  for (Section& section : document.sections) {
    redact(section.heading);
    for (Table::Column& column : section.table.columns) redact(column.title);
    for (auto& row : section.table.rows) std::ranges::for_each(row, std::cref(redact));
  }
  for (TopologyRecord& topology : document.topologies) {
    redact(topology.name);
    for (TopologyRecord::Box& box : topology.boxes) redact(box.title);
  }
  return document;
}

}  // namespace hostpace
