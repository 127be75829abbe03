// A file that one of hostpace's commands wrote with --json, and its figures that can be set against another file's.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "output/answer.hpp"
#include "output/document.hpp"
#include "output/redaction.hpp"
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

struct Reading {
  /// A rate is better when higher, and a time when lower. A CPU cost is better when lower, but follows from the
  /// speed, and so is judged only where that has not changed.
  enum class Kind { rate, time, cost };

  std::string key;      ///< Equal in two files for the same cell, or figure of a card.
  std::string subject;  ///< That, in few words.
  std::string unit;
  Kind kind = Kind::rate;
  Source source = Source::measured;
  std::optional<Estimate> estimate;  ///< Unset if it failed, was refused, or was not reached.
  std::size_t trials = 0;            ///< Zero if the file does not say.
};

struct Readings {
  std::string file;
  std::vector<Reading> all;
  /// About the machine and the settings, by name. One that differs may explain a change.
  std::map<std::string, std::string> facts;
  Withheld withheld;
};

/// Throws an InputError for a kind of file that has no figures with intervals.
Readings readings_of(const Saved& saved);

}  // namespace hostpace::review
