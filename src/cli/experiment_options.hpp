// The experiment that a command line describes: a file or name, and the flags that override it.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "experiment/experiment.hpp"

namespace hostpace {

/// A flag for each setting.
class SettingOptions {
 public:
  explicit SettingOptions(CLI::App& command, const std::set<std::string>& left_out = {});
  void apply(Settings& settings) const;

 private:
  std::map<const Setting*, const CLI::Option*> options_;
};

/// The EXPERIMENT argument, and a flag for each axis.
class ExperimentOptions {
 public:
  enum class Files { one, several };
  explicit ExperimentOptions(CLI::App& command, Files files = Files::one);

  /// Whether an experiment or an axis was given.
  [[nodiscard]] bool given(const Axis* except = nullptr) const;
  [[nodiscard]] const std::vector<std::string>& typed(const Axis& axis) const { return axes_.at(&axis)->results(); }
  /// The file's experiment, or else `without_file`, with the flags applied.
  [[nodiscard]] Experiment experiment(Experiment without_file = {}) const;
  /// The files or shipped names that were given.
  [[nodiscard]] const std::vector<std::string>& names() const { return files_; }
  [[nodiscard]] Experiment with_flags(Experiment experiment) const;
  /// The experiments' files.
  [[nodiscard]] std::vector<std::filesystem::path> inputs() const;

 private:
  std::vector<std::string> files_;
  std::map<const Axis*, const CLI::Option*> axes_;
};

}  // namespace hostpace
