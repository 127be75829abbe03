// A file that one of hostpace's commands wrote with --json.
#pragma once

#include <filesystem>
#include <string>
#include <variant>

#include "output/answer.hpp"
#include "output/document.hpp"
#include "results/json.hpp"
#include "results/probe_result.hpp"

namespace hostpace::review {

struct Saved {
  std::string file;
  FileKind kind;
  Json json;
  /// Empty for the kinds that have no reader of their own.
  std::variant<std::monostate, Result, probe::ProbeResult> content;

  /// Files can be compared when this is equal. It is "run" for `plan` and `advise` too.
  [[nodiscard]] std::string command() const;
};

/// "-" is standard input. Throws an InputError for a file that is cut short, foreign or of a newer format.
Saved load_saved(const std::filesystem::path& path);

/// What its command gave. It refers to `saved`.
Answer saved_answer(const Saved& saved);

/// Files from before views were saved, shown field by field.
Document plain_document(FileKind kind, const Json& json);
/// A row for each field.
Table fields_table(const Json& json);

}  // namespace hostpace::review
