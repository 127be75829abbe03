#include "commands/report/saved.hpp"

#include <fmt/ranges.h>

#include "commands/probe/probe.hpp"
#include "findings/findings.hpp"
#include "input/files.hpp"
#include "input/secrets.hpp"
#include "results/result_file.hpp"

namespace hostpace::review {
namespace {

/// A run that was killed leaves its last checkpoint, which has no findings, not even that it is incomplete.
Result with_findings(Result result) {
  if (!result.complete && result.findings.empty()) result.findings = findings_of(result);
  return result;
}

void warn_of_unknown_axes(const Result& result, std::vector<Finding>& findings) {
  if (std::ranges::count(findings, "unknown-axes", &Finding::kind) > 0) return;
  findings.push_back({.kind = "unknown-axes",
                      .text = fmt::format("The tables leave out axes that only a later hostpace knows: {}.",
                                          fmt::join(result.unknown_axes, ", ")),
                      .weight = Weight::warning});
}

/// What is shown as a secret may be anything, in someone else's file.
void warn_of_secrets(const Result& result, std::vector<Finding>& findings) {
  const auto hides = [](const std::string& command) { return without_secrets(command) != command; };
  if (std::ranges::none_of(result.cells, hides, [](const CellResult& cell) { return cell.config.load_command; }) ||
      std::ranges::count(findings, "holds-secret", &Finding::kind) > 0)
    return;
  findings.push_back({.kind = "holds-secret",
                      .text = "The JSON file still holds what is shown here as <secret>. Read its load commands whole "
                              "before you share it or measure it again.",
                      .fix = "hostpace run --again FILE --dry-run",
                      .weight = Weight::warning});
}

}  // namespace

std::string Saved::command() const {
  return name_of(kind == FileKind::plan || kind == FileKind::advise ? FileKind::run : kind);
}

Saved load_saved(const std::filesystem::path& path) {
  const std::string file = path == "-" ? "standard input" : path.string();
  Json json = parse_json(read_input(path, largest_result), file);
  const auto kind = kind_of_file(json, file);
  if (!kind) throw InputError("{} is JSON, but not a hostpace result; `hostpace run --json FILE` writes one", file);
  Saved saved{file, *kind};
  if (is_result(json)) {
    saved.content = with_findings(result_from(json, file));
  } else if (kind == FileKind::probe) {
    saved.content = probe::probe_from(json, file);
  }
  saved.json = std::move(json);
  return saved;
}

Answer saved_answer(const Saved& saved) {
  if (const auto* probed = std::get_if<probe::ProbeResult>(&saved.content)) return probe_answer(*probed);
  return reading_json(saved.file, [&] {
    const auto* result = std::get_if<Result>(&saved.content);
    const bool has_view = saved.json.contains("view");
    Answer answer{saved.kind};
    if (result != nullptr) {
      answer = result_answer(*result);
    } else if (!has_view) {
      answer.document = plain_document(saved.kind, saved.json);
      answer.spreadsheet = [&] { return fields_table(saved.json); };
    }
    // What a later version added is passed on too.
    answer.fields = [&] { return saved.json; };
    answer.saves_view = has_view;
    if (has_view)
      restore_view(answer, saved.json, result != nullptr ? std::span{result->cells} : std::span<const CellResult>{});
    if (result != nullptr && !result->unknown_axes.empty()) warn_of_unknown_axes(*result, answer.document.findings);
    if (result != nullptr) warn_of_secrets(*result, answer.document.findings);
    return answer;
  });
}

}  // namespace hostpace::review
