// A result as a document, and its cells as tables: one for reading, and one with every field for a spreadsheet.
#pragma once

#include <string>
#include <vector>

#include "output/document.hpp"
#include "results/result.hpp"

namespace hostpace {

/// It refers to the result's cells.
Document result_document(const Result& result);

/// The cells that a run would measure.
std::string cells_for_terminal(const Result& result);

/// Its load commands, and the names of its machines' files, which are often host names.
Withheld private_words_of(const Result& result);

/// "emulated", "measured, imitated link" or "shared-card, failed".
std::string source_label(const CellResult& cell);

/// A sweep's cells, headed by the axes that were set and do not vary. With `figures` off, only the axes.
Section sweep_section(const CellGroup& cells, bool figures);
/// A row for each situation of a sweep: its best wait, what that gains, and what limits the GPUs then.
/// Empty unless waits were compared in two situations or more. `quota` is the limit that the run was under.
Table situations_table(const CellGroup& sweep, std::optional<double> quota);

Table full_table(const Result& result);
/// The value and the two ends of its interval. What is absent is left empty.
void add_exact(std::vector<std::string>& row, const std::optional<Estimate>& estimate);

/// The PCIe links that the cards had while these cells copied: "gen3x8 and gen4x16". Empty if none was read.
std::string links_under_load(std::span<const CellResult* const> cells);

/// The machine in one line.
std::string machine_line(const MachineRecord& machine);

/// "12.3 ±0.4": the value and half the interval, to three digits, times `scale`. A lopsided one is
/// given by its ends: "8.58 (6.65-11.1)".
std::string with_interval(const Estimate& estimate, double scale = 1);
/// The same as a percentage, or "95.2 (35-100)" where ± would reach past 0 or 100.
std::string share_with_interval(const Estimate& share);

}  // namespace hostpace
