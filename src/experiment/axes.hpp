// Every axis, declared once. Flags, experiment keys, help, result fields and table columns all come from here.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "experiment/config.hpp"

namespace hostpace {

/// What a machine offers, for counts that are given relative to it.
struct Capacity {
  int cards = 1;  ///< "cards": its GPUs.
  int cpus = 1;   ///< "cpus": the CPUs that may be used, or the quota if that is less.
};

/// One parsed value of an axis, ready to be put in a cell.
using AxisValue = std::function<void(Config&, const Capacity&)>;

/// An axis's value in a result file.
using Field = std::variant<bool, std::int64_t, double, std::string>;

struct Axis {
  std::string name;  ///< "host-work": the flag, and the table column.
  std::string help;
  std::function<AxisValue(std::string_view)> parse;
  /// Exact, so that `parse` reads it back, but for a command's secrets, which neither this nor `field` gives.
  std::function<std::string(const Config&)> text;
  std::function<Field(const Config&)> field;
  std::string field_unit;    ///< The unit of a numeric field, as `parse` reads it.
  std::string field_suffix;  ///< And as it ends the field's name.
  bool takes_list = true;
  /// It says what a step was timed on. Files have it; of the commands, only `plan` can change a part.
  bool is_record = false;
  /// Why the model cannot predict a cell's value of this axis, or nothing if it can. Until an axis declares otherwise,
  /// the model covers only its default.
  std::function<std::optional<std::string>(const Config&)> beyond_model;

  /// "host_work": the key in an experiment file.
  [[nodiscard]] std::string key() const { return with_underscores(name); }
  /// "host_work_us": the name in JSON and CSV.
  [[nodiscard]] std::string field_name() const { return key() + field_suffix; }
  /// Parses a comma-separated list. It says so on standard error if the comma may have been meant as a decimal one.
  [[nodiscard]] std::vector<AxisValue> parse_list(std::string_view list) const;
  /// Parses one value that does not depend on the machine, and puts it in `config`.
  void set(Config& config, std::string_view value) const { parse(value)(config, {}); }
};

/// In the order in which cells are expanded; a relative count may refer to an axis before it.
std::span<const Axis> axes();
/// Takes a flag's name or a key. Throws an InputError with a suggestion.
const Axis& axis_named(std::string_view name);

/// Why the model cannot predict the cell, as its axes declare.
std::optional<std::string> beyond_model(const Config& config);

/// The axes on which `configs` differ.
std::vector<const Axis*> varying_axes(std::span<const Config> configs);
/// Those on which `config` is not at its default, and those named.
std::vector<const Axis*> axes_set_in(const Config& config, std::initializer_list<std::string_view> always = {});

/// "cores 2, kernel 200us".
std::string describe(const Config& config, std::span<const Axis* const> shown);

/// A count that may be relative, so that an experiment sizes itself: "4", "cpus", "2*cores", "gpus/2",
/// "gpus*2+1", "cpus up to 8".
/// A relative count is rounded up. One past the axis's limit is an InputError.
AxisValue parse_relative_count(std::string_view text, int Config::* member, int least, int most,
                               std::span<const std::string> relative_to);

}  // namespace hostpace
