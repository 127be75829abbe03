#include "cli/experiment_options.hpp"

#include <fmt/ranges.h>

#include "experiment/file.hpp"
#include "input/error.hpp"
#include "input/files.hpp"

namespace hostpace {

SettingOptions::SettingOptions(CLI::App& command, const std::set<std::string>& left_out) {
  for (const Setting& setting : all_settings()) {
    if (left_out.contains(setting.name)) continue;
    options_[&setting] =
        command.add_option("--" + setting.name)->description(setting.help)->type_name("VALUE")->group("Settings");
  }
}

void SettingOptions::apply(Settings& settings) const {
  for (const auto& [setting, option] : options_) {
    if (option->count() > 0) at_place(option->get_name(), [&] { setting->set(settings, option->results().back()); });
  }
}

ExperimentOptions::ExperimentOptions(CLI::App& command, Files files) {
  const std::string help = fmt::format("A TOML file, or one of: {}", fmt::join(shipped_names("experiments"), ", "));
  if (files == Files::several) {
    command.add_option("EXPERIMENT", files_, help);
  } else {
    command.add_option_function<std::string>("EXPERIMENT", [this](const std::string& file) { files_ = {file}; }, help);
  }
  for (const Axis& axis : axes()) {
    if (axis.is_record) continue;
    CLI::Option* option = command.add_option("--" + axis.name)->description(axis.help);
    option->type_name(axis.takes_list ? "LIST" : "TEXT")
        ->group("Axes (lists are comma-separated; cells are their product)");
    axes_[&axis] = option;
  }
}

bool ExperimentOptions::given(const Axis* except) const {
  return !files_.empty() ||
         std::ranges::any_of(axes_, [&](const auto& axis) { return axis.first != except && axis.second->count() > 0; });
}

Experiment ExperimentOptions::experiment(Experiment without_file) const {
  return with_flags(files_.empty() ? std::move(without_file) : load_experiment(files_.front()));
}

Experiment ExperimentOptions::with_flags(Experiment experiment) const {
  for (const auto& [axis, option] : axes_) {
    if (option->count() == 0) continue;
    at_place(option->get_name(), [&] { override_axis(experiment, *axis, option->results().back()); });
  }
  return experiment;
}

std::vector<std::filesystem::path> ExperimentOptions::inputs() const {
  return mapped(files_, [](const std::string& file) { return file_or_shipped(file, "experiments", "experiment"); });
}

}  // namespace hostpace
