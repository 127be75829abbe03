#include "experiment/file.hpp"

#include <sstream>

#include "input/error.hpp"
#include "input/files.hpp"
#include "input/toml.hpp"

namespace hostpace {
namespace {

constexpr Bytes largest_experiment{16 << 20};
constexpr int experiment_format = 1;

/// Axes, then settings, then the keys of the file itself.
const std::vector<std::string>& known_keys() {
  static const auto keys = [] {
    auto all = mapped(axes(), &Axis::key);
    for (const Setting& setting : all_settings()) all.push_back(with_underscores(setting.name));
    all.insert(all.end(), {"about", "format", "sweep"});
    return all;
  }();
  return keys;
}

std::vector<AxisValue> read_values(const Axis& axis, const toml::node& node) {
  const auto* list = node.as_array();
  if (list == nullptr) return axis.parse_list(scalar_text(node));
  if (list->empty()) throw InputError("the list is empty; give a value, or leave the key out");
  if (!axis.takes_list && list->size() > 1) throw InputError("takes one value; put the others in sweeps of their own");
  std::vector<AxisValue> values;
  for (const toml::node& item : *list) {
    append(values, axis.parse_list(scalar_text(item)));
    if (values.size() > most_cells) throw InputError("more than {} values", most_cells);
  }
  return values;
}

/// Calls `other` for each key that is not an axis.
template <class Other>
AxisValues read_table(const toml::table& table, Other other) {
  AxisValues values;
  for (const auto& entry : in_file_order(table)) {
    const std::string place = place_of(entry.first->source());
    const std::size_t index = at_place(place, [&] { return index_of_name("key", entry.first->str(), known_keys()); });
    at_place(place + ": " + known_keys()[index], [&] {
      if (index >= axes().size()) return other(index, *entry.second);
      if (!values.emplace(axes()[index].name, read_values(axes()[index], *entry.second)).second) {
        throw InputError("given twice");
      }
    });
  }
  return values;
}

std::vector<Sweep> read_sweeps(const toml::table& sweeps, const AxisValues& shared) {
  std::vector<Sweep> result;
  double shared_values = 0;
  for (const auto& [name, list] : shared) shared_values += static_cast<double>(list.size() - 1);
  if ((shared_values + 1) * static_cast<double>(sweeps.size()) > 10 * most_cells) {
    throw InputError("{}: these sweeps make more than {} cells", place_of(sweeps.source()), most_cells);
  }
  for (const auto& [key, node] : in_file_order(sweeps)) {
    if (!node->is_table()) throw InputError("{}: a sweep needs a name, as in [sweep.short]", place_of(key->source()));
    AxisValues values = read_table(*node->as_table(), [](std::size_t, const toml::node&) {
      throw InputError("holds for the whole file; move it above the first sweep");
    });
    values.insert(shared.begin(), shared.end());
    result.push_back({std::string{key->str()}, std::move(values)});
  }
  return result;
}

}  // namespace

Experiment parse_experiment(std::string_view text, const std::string& file) {
  const toml::table table = parse_toml(text, file);
  if (table.empty())
    throw InputError(R"({} is empty; an experiment gives axes, such as kernel = ["50us", "1ms"])", file);
  require_format(table, experiment_format, file);

  Experiment experiment;
  const toml::table* sweeps = nullptr;
  const AxisValues shared = read_table(table, [&](std::size_t index, const toml::node& node) {
    const std::string& key = known_keys()[index];
    if (key == "sweep") {
      sweeps = node.as_table();
      if (sweeps == nullptr || sweeps->empty()) throw InputError("a sweep is a named table, as in [sweep.short]");
    } else if (key == "about") {
      experiment.about = scalar_text(node);
    } else if (key == "format") {
      parse_count(scalar_text(node), 1, experiment_format);
    } else {
      all_settings()[index - axes().size()].set(experiment.settings, scalar_text(node));
    }
  });
  experiment.sweeps = sweeps != nullptr ? read_sweeps(*sweeps, shared) : std::vector{Sweep{"", shared}};
  return experiment;
}

Experiment load_experiment(const std::string& name) {
  const auto path = file_or_shipped(name, "experiments", "experiment");
  return parse_experiment(read_input(path, largest_experiment), path.string());
}

std::vector<std::string> shipped_jobs() {
  return filtered(shipped_names("experiments"), [](const std::string& name) {
    return load_experiment(shipped_folder("experiments") / (name + ".toml")).sweeps.front().values.contains("card");
  });
}

std::string experiment_text(std::string_view about, const Config& config, std::span<const Axis* const> shown) {
  std::ostringstream text;
  const auto write = [&](const std::string& key, auto value) {
    const auto flags = toml::format_flags::allow_unicode_strings | toml::format_flags::relaxed_float_precision;
    text << toml::toml_formatter{toml::table{{key, value}}, flags} << '\n';
  };
  text << saved_step_mark;
  write("format", experiment_format);
  write("about", about);
  for (const Axis* axis : shown) {
    const Field field = axis->field(config);
    const bool plain_number = axis->field_unit.empty() && !std::holds_alternative<std::string>(field);
    plain_number ? std::visit([&](const auto& value) { write(axis->key(), value); }, field)
                 : write(axis->key(), axis->text(config));
  }
  return text.str();
}

}  // namespace hostpace
