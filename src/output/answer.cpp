#include "output/answer.hpp"

#include "output/result_views.hpp"
#include "results/result_file.hpp"

namespace hostpace {

Answer result_answer(const Result& result, Document document) {
  return {.kind = result.kind,
          .fields = [&] { return result_json(result); },
          .spreadsheet = [&] { return full_table(result); },
          .document = std::move(document),
          .finished = result.went_well()};
}

Answer result_answer(const Result& result) {
  Answer answer = result_answer(result, result_document(result));
  answer.saves_view = false;
  return answer;
}

void fill_in_sources(Document& document) {
  for (Finding& finding : document.findings) {
    // Version 0.1 had the source in the text.
    for (const Source source : {Source::predicted, Source::emulated, Source::shared_card, Source::measured}) {
      if (!finding.source && finding.text.ends_with(name_of(source) + ")")) finding.source = source;
    }
    if (!finding.source && !document.sources.empty()) finding.source = *document.sources.rbegin();
  }
}

Json answer_json(const Answer& answer) {
  Json json = file_heading(answer.kind);
  Json fields = answer.fields();
  const bool has_cells = is_result(fields);
  // An ordered object copies its values as it grows, so the large ones are moved in last.
  for (const auto& [key, value] : fields.items()) json.emplace(key, nullptr);
  json["findings"] = findings_json(answer.document.findings);
  if (answer.saves_view) {
    json["view"] = view_json(answer.document);
    if (!has_cells) json["view"]["spreadsheet"] = answer.spreadsheet();
  }
  for (const auto& [key, value] : fields.items()) {
    if (json[key].is_null() || key == "hostpace") json[key] = std::move(value);
  }
  return json;
}

void restore_view(Answer& answer, const Json& file, std::span<const CellResult> cells) {
  const Json& view = file.at("view");
  answer.document = view_from(view, cells);
  answer.document.findings = read_findings(file);
  if (!is_result(file)) answer.spreadsheet = [table = view.at("spreadsheet").get<Table>()] { return table; };
}

}  // namespace hostpace
