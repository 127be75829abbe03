#include "output/result_views.hpp"

#include <algorithm>

#include "input/files.hpp"
#include "input/secrets.hpp"
#include "output/text.hpp"

namespace hostpace {
namespace {

/// Whole, and those of pending cells too: the file may be someone else's.
Table load_commands_table(const Result& result, bool with_secrets) {
  Table table{{{"load command"}}};
  std::set<std::string_view> listed{""};
  for (const CellResult& cell : result.cells) {
    const std::string& command = cell.config.load_command;
    if (listed.insert(command).second)
      table.rows.push_back({spelt_out(with_secrets ? command : without_secrets(command))});
  }
  return table;
}

Document tables_of(const Result& result, bool figures) {
  Document document{.about = result.about, .lead = {machine_line(result.machine)}};
  for (CellGroup cells : by_sweep(result.cells)) {
    if (figures) std::erase_if(cells, std::mem_fn(&CellResult::pending));
    if (cells.empty()) continue;
    const std::string sweep = cells.front()->sweep.empty() ? "" : "[" + cells.front()->sweep + "] ";
    if (Table best = figures ? situations_table(cells, result.machine.quota) : Table{}; !best.rows.empty())
      document.sections.push_back({sweep + "The best wait in each situation", std::move(best)});
    std::string& heading = document.sections.emplace_back(sweep_section(cells, figures)).heading.insert(0, sweep);
    if (const std::string links = links_under_load(cells); !links.empty())
      heading += "; the real link under load was " + links;
  }
  // Without figures, they are for the terminal alone.
  if (Table commands = load_commands_table(result, !figures); !commands.rows.empty())
    document.sections.push_back({"Measuring these cells runs, in a shell", std::move(commands)});
  return document;
}

}  // namespace

Withheld private_words_of(const Result& result) {
  Withheld withheld{.foreign = {result.machine.kernel}};
  for (const CellResult& cell : result.cells) {
    withheld.foreign.insert(cell.error);
    if (!cell.config.load_command.empty()) withheld.add(without_secrets(cell.config.load_command), "COMMAND");
  }
  std::vector<std::string> harmless = shipped_names("topologies");
  harmless.insert(harmless.end(), {"this machine", "machine", "topology", "pasted"});
  for (const TopologyRecord& machine : result.machine.topologies) {
    if (machine.name.size() > 1 && std::ranges::count(harmless, machine.name) == 0)
      withheld.add(machine.name, "MACHINE");
  }
  return withheld;
}

Document result_document(const Result& result) {
  Document document = tables_of(result, true);
  for (const CellResult& cell : result.cells) {
    if (cell.has_figures()) document.sources.insert(cell.source);
  }
  document.title = document.sources == std::set{Source::predicted} ? "How the host would pace its GPUs"
                                                                   : "How the host paces its GPUs";
  document.findings = result.findings;
  // Version 0.1 did not always put it first.
  const auto verdict = std::ranges::find(document.findings, "verdict", &Finding::kind);
  if (verdict != document.findings.end()) std::rotate(document.findings.begin(), verdict, verdict + 1);
  document.topologies = result.machine.topologies;
  document.withheld = private_words_of(result);
  return document;
}

std::string cells_for_terminal(const Result& result) {
  return document_for_terminal(tables_of(result, false), {.all = true});
}

}  // namespace hostpace
