// Telling hostpace's own outputs from files that an output would destroy.
#include <fstream>
#include <regex>

#include "experiment/file.hpp"
#include "input/error.hpp"
#include "input/files.hpp"
#include "output/output_file.hpp"
#include "output/text.hpp"
#include "results/json.hpp"
#include "results/result_file.hpp"

namespace hostpace {
namespace {

constexpr std::size_t opening_bytes = 1 << 16;
// std::regex recurses for each character that it matches.
constexpr std::size_t longest_signature = 2000;

std::string opening_of(const std::filesystem::path& path) {
  std::string text(opening_bytes, '\0');
  std::ifstream file{path, std::ios::binary};
  file.read(text.data(), std::ssize(text));
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

bool begins_like(const std::string& text, const char* pattern) {
  return std::regex_search(text.substr(0, longest_signature), std::regex{pattern},
                           std::regex_constants::match_continuous);
}

bool holds(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// A spreadsheet has no room for a mark. Most of hostpace's begin each row with its source.
bool is_own_csv(const std::string& text) {
  return begins_like(text,
                     R"(source,.*\n(measured|shared-card|emulated|predicted)\b|source,(sweep,gpus|wait,wall_s),)") ||
         begins_like(text, R"(field,number,text\n|number,bus_id,name,|thread,.*,in kernel,)");
}

/// Version 0.1.0 left no mark. It wrote no headings or fences, which notes that quote a report would have.
bool is_own_markdown(const std::string& text) {
  if (text.starts_with(markdown_mark)) return true;
  if (holds(text, "\n#") || holds(text, "```")) return false;
  if (begins_like(
          text,
          R"(Before: result 1\. After|\d+ results, each set|COMMAND, on CPUs|Process \d+ \(.*\), measured|.* Core counts would say)"))
    return true;
  if (begins_like(text, R"((\d+ × |emulated GPUs|predicted for ).*\n\n(- |\*\*))")) return true;
  return begins_like(text, R"(- |\*\*)") && (holds(text, "| field | value |\n") || holds(text, "| ± | SM MHz | W |"));
}

bool is_own_step(const std::string& text) {
  return text.starts_with(saved_step_mark) ||
         begins_like(text, R"(format = 1\nabout = ["']+(The median step of|The cores, quota and load that) )");
}

/// Unset if hostpace did not write it, or this version cannot tell.
std::optional<FileKind> kind_of_json(const std::filesystem::path& path, const std::string& opening, FileKind wanted) {
  if (!opening.starts_with('{')) return std::nullopt;
  try {
    const Json json = parse_json(read_input(path, largest_result), path);
    const auto kind = kind_of_file(json, path);
    if (kind != FileKind::run || json.contains("kind")) return kind;
    // Version 0.1.0 wrote the results of run, advise and plan alike.
    if (holds(json["cells"].dump(), R"("source":"predicted")")) return FileKind::plan;
    return wanted == FileKind::advise ? wanted : kind;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void require_own_kind(const OutputFile& file, std::string_view format, FileKind kind) {
  if (!file.has_content()) return;
  const std::string text = opening_of(file.path());
  std::string what = "is not an earlier output of this kind";
  if (format == "json") {
    const auto found = kind_of_json(file.path(), text, kind);
    if (found == kind) return;
    if (found) what = fmt::format("is from `hostpace {}`", name_of(*found));
  } else if (format == "csv"        ? is_own_csv(text)
             : format == "markdown" ? is_own_markdown(text)
             : format == "html"     ? text.starts_with("<!DOCTYPE html>\n") && holds(text, "\n<title>hostpace: ")
                                    : is_own_step(text)) {
    return;
  }
  throw InputError(
      "{} {}, and would be lost. Did you leave out the output's path? To replace the file, remove it first",
      file.path().string(), what);
}

}  // namespace hostpace
