// What a command has to show, whatever it is rendered as: text for a terminal, Markdown, or a page.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "output/chart.hpp"
#include "output/redaction.hpp"
#include "output/table.hpp"

namespace hostpace {

/// Only a page draws its charts, and its cells, which it refers to.
struct Section {
  std::string heading;
  Table table;
  std::vector<Picture> charts;
  CellGroup cells;
  /// A terminal shows it only with --all.
  bool detail = false;
};

struct Document {
  std::string title;
  /// The user's own words, which Markdown leaves out.
  std::string about;
  /// What was measured, and where.
  std::vector<std::string> lead;
  std::set<Source> sources;
  /// The verdict first.
  std::vector<Finding> findings;
  std::vector<Section> sections;
  std::vector<TopologyRecord> topologies;
  /// The topologies are its subject, so text draws them too, as a page always does.
  bool about_topologies = false;
  Withheld withheld;
  /// The job's command line, which the terminal puts in the fixes. It may hold a secret, so no file has it.
  std::string command;
  /// A page draws the first beside the verdict, and the others below it. Without any, it takes the first chart of the
  /// sections.
  std::vector<Picture> charts;
};

/// Each fix is printed once, under the first finding that calls for it.
std::vector<Finding> with_each_fix_once(std::span<const Finding> findings);

/// Its text, and its source in brackets unless that is the `usual` one.
std::string text_with_source(const Finding& finding, std::optional<Source> usual = {});

/// Without the user's own words, and with every field made fit to be pasted in public.
Document anonymous(Document document);

}  // namespace hostpace
