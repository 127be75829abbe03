#include "experiment/axes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "experiment/count.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

constexpr int most_cores = 8192;
constexpr int most_load_threads = 1024;
constexpr int most_depth = 1000;
constexpr int most_phase = 1'000'000;
constexpr Duration shortest_kernel = 1us;
constexpr Duration longest_work = 60s;
constexpr Bytes largest_copy{std::uint64_t{4} << 30};
constexpr double least_quota = 0.01;  // The kernel's limit: 1 ms of a 100 ms period.

template <class T, class Parse, class Text, class ToField>
Axis make_axis(const std::string& name, const std::string& help, T Config::* member, const Parse& parse,
               const Text& text, const ToField& field) {
  return {.name = name,
          .help = help,
          .parse = [=](std::string_view typed) -> AxisValue {
            return [member, value = T{parse(typed)}](Config& config, const Capacity&) { config.*member = value; };
          },
          .text = [=](const Config& config) { return std::string{text(config.*member)}; },
          .field = [=](const Config& config) { return Field{field(config.*member)}; }};
}

Axis count_axis(const std::string& name, const std::string& help, int Config::* member, int least, int most,
                const std::vector<std::string>& relative_to = {}) {
  return {.name = name,
          .help = help,
          .parse = [=](std::string_view typed) -> AxisValue {
            return [member, count = Count{typed, least, most, relative_to}](Config& config, const Capacity& capacity) {
              config.*member = count.value(config, capacity);
            };
          },
          .text = [=](const Config& config) { return std::to_string(config.*member); },
          .field = [=](const Config& config) { return Field{std::int64_t{config.*member}}; }};
}

template <class Parse>
Axis number_axis(const std::string& name, const std::string& help, double Config::* member, Parse parse) {
  const auto text = [](double value) { return fmt::format("{}", value); };
  return make_axis(name, help, member, parse, text, std::identity{});
}

Axis duration_axis(const std::string& name, const std::string& help, Duration Config::* member, Duration least) {
  Axis axis = make_axis(
      name, help, member, [=](std::string_view typed) { return parse_duration(typed, least, longest_work); },
      [](Duration value) { return to_text(value); },
      [](Duration value) {
        return value % 1us == 0us ? Field{std::int64_t{value / 1us}} : Field{Microseconds{value}.count()};
      });
  axis.field_unit = "us";
  axis.field_suffix = "_us";
  return axis;
}

Axis bytes_axis(const std::string& name, const std::string& help, Bytes Config::* member) {
  Axis axis = make_axis(
      name, help, member, [](std::string_view typed) { return parse_bytes(typed, largest_copy); },
      [](Bytes value) { return to_text(value); }, [](Bytes value) { return static_cast<std::int64_t>(value.count); });
  axis.field_unit = "B";
  axis.field_suffix = "_bytes";
  return axis;
}

template <class Enum>
Axis choice_axis(const std::string& name, std::string_view help, Enum Config::* member) {
  const auto text = [](Enum value) { return name_of(value); };
  return make_axis(
      name, fmt::format("{}: {}", help, fmt::join(names_of<Enum>, ", ")), member,
      [name](std::string_view typed) { return parse_name<Enum>(name, typed); }, text, text);
}

Axis switch_axis(const std::string& name, std::string_view help, bool Config::* member) {
  static const std::vector<std::string> words{"off", "on", "false", "true"};
  return make_axis(
      name, fmt::format("{}: off, on", help), member,
      [](std::string_view typed) { return index_of_name("value", typed, words) % 2 == 1; },
      [](bool on) { return words[on ? 1 : 0]; }, std::identity{});
}

Axis link_axis() {
  const auto text = [](const std::optional<Link>& link) { return link ? to_text(*link) : "native"; };
  const auto parse = [](std::string_view typed) {
    return lower_case(trimmed(typed)) == "native" ? std::nullopt : std::optional{parse_link(typed)};
  };
  return make_axis("link", "PCIe link to imitate: native, or gen3x8 and the like", &Config::link, parse, text, text);
}

Axis load_command_axis() {
  const auto same = [](std::string_view command) { return std::string{command}; };
  Axis axis = make_axis("load-command", "A shell command to run as the neighbour, in place of load threads",
                        &Config::load_command, same, same, same);
  axis.takes_list = false;
  return axis;
}

double parse_quota(std::string_view typed) {
  const double cores = parse_number(typed, 0, most_cores);
  return cores == 0 ? 0 : parse_number(typed, least_quota, most_cores);
}

std::vector<Axis> declare_axes() {
  return {
      count_axis("gpus", "Workers, one for each GPU", &Config::gpus, 1, most_workers, {"cards", "cpus"}),
      count_axis("cores", "CPUs that workers and load may use", &Config::cores, 1, most_cores,
                 {"cards", "cpus", "gpus"}),
      choice_axis("driver", "What drives the GPUs", &Config::driver),
      choice_axis("pin", "Where workers and load run", &Config::pin),
      number_axis("quota", "A cgroup CPU limit on the cell, in cores; 0 for none", &Config::quota, parse_quota),
      count_axis("load", "Background threads on the same cores", &Config::load, 0, most_load_threads,
                 {"cards", "cpus", "gpus", "cores"}),
      choice_axis("load-kind", "What they do", &Config::load_kind),
      choice_axis("load-priority", "Their priority", &Config::load_priority),
      load_command_axis(),
      choice_axis("work", "What each kernel does", &Config::work),
      duration_axis("kernel", "Length of each kernel, such as 200us", &Config::kernel, shortest_kernel),
      number_axis("jitter", "Uniform spread of that length, as a fraction of it", &Config::jitter,
                  [](std::string_view typed) { return parse_number(typed, 0, 1); }),
      duration_axis("other-kernel", "A second length, used by turns with the first; 0 for none", &Config::other_kernel,
                    {}),
      count_axis("phase", "Steps in each such turn", &Config::phase, 1, most_phase),
      duration_axis("host-work", "CPU time in each step", &Config::host_work, {}),
      count_axis("depth", "Launches for each wait", &Config::depth, 1, most_depth),
      switch_axis("graphs", "Launch each step's kernels as one CUDA graph", &Config::graphs),
      switch_axis("lockstep", "A barrier after each step", &Config::lockstep),
      bytes_axis("upload", "Bytes copied to the GPU in each step, such as 16MiB", &Config::upload),
      bytes_axis("download", "Bytes copied back in each step", &Config::download),
      choice_axis("host-memory", "The host's end of those copies", &Config::host_memory),
      link_axis(),
      choice_axis("wait", "How a worker waits for its GPU", &Config::wait),
  };
}

}  // namespace

std::string Axis::key() const {
  std::string result = name;
  std::ranges::replace(result, '-', '_');
  return result;
}

std::vector<AxisValue> Axis::parse_list(std::string_view list) const {
  if (!takes_list) return {parse(list)};
  std::vector<AxisValue> values;
  for (const std::string& item : split(list, ',')) {
    if (item.empty()) throw InputError("{} has an empty value; separate values with single commas", in_quotes(list));
    values.push_back(parse(item));
  }
  return values;
}

std::span<const Axis> axes() {
  static const std::vector<Axis> all = declare_axes();
  return all;
}

const Axis& axis_named(std::string_view name) {
  std::vector<std::string> keys;
  std::ranges::transform(axes(), std::back_inserter(keys), &Axis::key);
  return axes()[index_of_name("axis", name, keys)];
}

std::vector<const Axis*> varying_axes(std::span<const Config> configs) {
  std::vector<const Axis*> varying;
  if (configs.empty()) return varying;
  for (const Axis& axis : axes()) {
    const Field first = axis.field(configs.front());
    if (std::ranges::any_of(configs, [&](const Config& config) { return axis.field(config) != first; })) {
      varying.push_back(&axis);
    }
  }
  return varying;
}

std::string describe(const Config& config, std::span<const Axis* const> shown) {
  std::vector<std::string> parts;
  for (const Axis* axis : shown) {
    parts.push_back(axis->name + " " + (axis->takes_list ? axis->text(config) : in_quotes(axis->text(config))));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace hostpace
