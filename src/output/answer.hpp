// All that a command has to give, in every format.
#pragma once

#include <functional>
#include <map>

#include "output/document.hpp"
#include "results/json.hpp"

namespace hostpace {

struct Answer {
  FileKind kind;
  /// The command's own JSON object.
  std::function<Json()> fields;
  std::function<Table()> spreadsheet;
  Document document;
  /// The text of the outputs that only this command has, by their flag: "save".
  std::map<std::string, std::string> others;
  /// Whether `report` needs the document saved, as it cannot make it again from the fields.
  bool saves_view = true;
  /// False if its run was stopped, or a part of it failed.
  bool finished = true;
};

/// Both refer to the result. The second is for a command that adds to `result_document`, or takes from it.
Answer result_answer(const Result& result);
Answer result_answer(const Result& result, Document document);

/// Gives the findings that name no source the least real of the document's.
void fill_in_sources(Document& document);

/// Its fields, with its kind, its format, its findings and its view.
Json answer_json(const Answer& answer);

/// Puts a file's view in place of the answer's document. Sections refer to the `cells` again.
void restore_view(Answer& answer, const Json& file, std::span<const CellResult> cells);

/// A document as a saved file keeps it, so that `report` shows what the command did. Its findings are kept apart.
Json view_json(const Document& document);
/// A section that referred to a sweep refers to that sweep of `cells`.
Document view_from(const Json& view, std::span<const CellResult> cells);

void to_json(Json& json, const Table& table);
void from_json(const Json& json, Table& table);

}  // namespace hostpace
