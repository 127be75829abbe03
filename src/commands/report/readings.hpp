// A saved file's figures, in a form that can be set against another file's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "commands/report/saved.hpp"
#include "output/redaction.hpp"

namespace hostpace::review {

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
  std::size_t trials = 0;            ///< Zero if the file does not say, or the interval is pooled.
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
