#include "experiment/axes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "input/error.hpp"
#include "input/lists.hpp"
#include "input/secrets.hpp"

namespace hostpace {
namespace {

constexpr int most_cores = 8192;
constexpr int most_load_threads = 1024;
constexpr int most_depth = 100'000;
constexpr int most_waits = 10'000;
constexpr int most_backward_passes = 10'000;
constexpr int most_exchanges = 10'000;
constexpr double most_cpu_speed = 100'000;
constexpr double most_lock_slowdown = 10;
constexpr double most_staging_speed = 1000;
constexpr int most_phase = 1'000'000;
constexpr Duration shortest_kernel = 1us;
constexpr Duration longest_work = 60s;
constexpr Bytes largest_copy{std::uint64_t{4} << 30};
constexpr double share_rounding = 1e-9;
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
  return {
      .name = name,
      .help = help,
      .parse = [=](std::string_view typed) { return parse_relative_count(typed, member, least, most, relative_to); },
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
  const auto text = [](bool on) { return on ? "on" : "off"; };
  return make_axis(name, fmt::format("{}: off, on", help), member, parse_switch, text, std::identity{});
}

Axis link_axis() {
  const auto text = [](const std::optional<Link>& link) { return link ? to_text(*link) : "native"; };
  const auto parse = [](std::string_view typed) {
    return lower_case(trimmed(typed)) == "native" ? std::nullopt : std::optional{parse_link(typed)};
  };
  return make_axis("link", "PCIe link to imitate: native, or gen3x8 and the like", &Config::link, parse, text, text);
}

std::vector<double> parse_wait_shares(std::string_view typed) {
  if (lower_case(trimmed(typed)) == "even") return {};
  const auto shares = mapped(split(typed, ':'), [](const std::string& share) { return parse_number(share, 0, 1); });
  if (shares.empty() || sum_of(shares, std::identity{}) > 1 + share_rounding)
    throw InputError("{} are not shares of a step; give even, or fractions that add up to 1 at most, as in 0.3:0.6",
                     in_quotes(typed));
  return shares;
}

Axis wait_shares_axis() {
  const auto text = [](const std::vector<double>& shares) {
    return shares.empty() ? "even" : fmt::format("{}", fmt::join(shares, ":"));
  };
  return make_axis("wait-shares", "The share of the kernels that each of the last waits is for, as in 0.3:0.6; or even",
                   &Config::wait_shares, parse_wait_shares, text, text);
}

Axis text_axis(const std::string& name, const std::string& help, std::string Config::* member,
               const std::function<std::string(const std::string&)>& shown = std::identity{}) {
  Axis axis = make_axis(name, help, member, [](std::string_view text) { return std::string{text}; }, shown, shown);
  axis.takes_list = false;
  return axis;
}

Axis record(Axis axis) {
  axis.is_record = true;
  return axis;
}

Axis modelled(Axis axis) {
  axis.beyond_model = [](const Config&) { return std::optional<std::string>{}; };
  return axis;
}

Axis modelled_unless(Axis axis, bool (*is_beyond)(const Config&), const char* reason) {
  axis.beyond_model = [=](const Config& config) {
    return is_beyond(config) ? std::optional<std::string>{reason} : std::nullopt;
  };
  return axis;
}

double parse_quota(std::string_view typed) {
  const bool none = lower_case(trimmed(typed)) == "max" || lower_case(trimmed(typed)) == "none";
  return none || parse_cores(typed, 0, most_cores) == 0 ? 0 : parse_cores(typed, least_quota, most_cores);
}

/// "0,5ms" has always been a list, and scripts rely on that, so it is not refused.
void say_if_ambiguous(const Axis& axis, std::string_view list) {
  const auto one = with_decimal_point(list);
  // Each job of a plan is given the same flags.
  static std::set<std::string> said;
  if (!one || !said.insert(axis.name + *one).second) return;
  try {
    axis.parse(*one);
  } catch (const InputError&) {
    return;
  }
  const auto two = split(list, ',');
  fmt::print(stderr,
             "hostpace: {} {} is read as two values, {} and {}. For one, write {}; for two without this note, '{}'.\n",
             axis.name, in_quotes(list), two[0], two[1], *one, joined(two));
}

template <class Holds>
std::vector<const Axis*> axes_where(Holds holds) {
  return filtered(mapped(axes(), [](const Axis& axis) { return &axis; }), holds);
}

std::vector<Axis> declare_axes() {
  return {
      modelled(count_axis("gpus", "Workers, one for each GPU", &Config::gpus, 1, most_workers, {"cards", "cpus"})),
      modelled(count_axis("threads", "Threads that each make steps of their own on each GPU", &Config::threads, 1,
                          most_threads_per_gpu)),
      modelled(count_axis("backward-passes", "Times in each step that a second thread takes over the launches",
                          &Config::backward_passes, 0, most_backward_passes)),
      modelled(count_axis("loaders", "Threads that prepare batches ahead for each GPU; a step takes one batch",
                          &Config::loaders, 0, most_loaders)),
      modelled(count_axis("cores", "CPUs that workers, loaders and load may use", &Config::cores, 1, most_cores,
                          {"cards", "cpus", "gpus"})),
      modelled(choice_axis("driver", "What drives the GPUs", &Config::driver)),
      modelled(choice_axis("pin", "Where workers and load run", &Config::pin)),
      modelled(number_axis("quota", "A cgroup CPU limit on the cell, in cores (500m is 0.5); 0 for none",
                           &Config::quota, parse_quota)),
      modelled(count_axis("load", "Background threads on the same cores", &Config::load, 0, most_load_threads,
                          {"cards", "cpus", "gpus", "cores"})),
      modelled_unless(
          choice_axis("load-kind", "What they do", &Config::load_kind),
          [](const Config& config) { return config.load > 0 && config.load_kind == LoadKind::memory; },
          "the model does not cover load that streams memory; measure it with `hostpace run`, or give --load-kind cpu"),
      modelled(choice_axis("load-priority", "Their priority", &Config::load_priority)),
      modelled_unless(
          text_axis("load-command", "A shell command to run as the neighbour, in place of load threads",
                    &Config::load_command, without_secrets),
          [](const Config& config) { return !config.load_command.empty(); },
          "a load command cannot be predicted; give its busy threads as --load"),
      modelled(choice_axis("work", "What each kernel does", &Config::work)),
      modelled(duration_axis("kernel", "Length of each kernel, such as 200us", &Config::kernel, shortest_kernel)),
      modelled(number_axis("jitter", "Uniform spread of that length, as a fraction of it", &Config::jitter,
                           [](std::string_view typed) { return parse_number(typed, 0, 1); })),
      modelled(duration_axis("other-kernel", "A second length, used by turns with the first; 0 for none",
                             &Config::other_kernel, {})),
      modelled(count_axis("phase", "Steps in each such turn", &Config::phase, 1, most_phase)),
      modelled(duration_axis("host-work", "CPU time in each step, before its launches", &Config::host_work, {})),
      modelled(duration_axis("launch-work", "CPU time before each launch, which overlaps earlier kernels",
                             &Config::launch_work, {})),
      modelled(duration_axis("hidden-work", "CPU time after a step's launches, while its kernels run",
                             &Config::hidden_work, {})),
      modelled(duration_axis("thread-wait", "Time in each step that one of several threads sleeps for the others",
                             &Config::thread_wait, {})),
      modelled(choice_axis("interlock", "How those threads hold each other up", &Config::interlock)),
      modelled(number_axis("lock-slowdown", "The factor on the work of threads that take turns, when each has a core",
                           &Config::lock_slowdown,
                           [](std::string_view typed) { return parse_number(typed, 1, most_lock_slowdown); })),
      modelled(number_axis("cold-slowdown",
                           "The share added to a worker's work for each load thread or worker beside it",
                           &Config::cold_slowdown, [](std::string_view typed) { return parse_number(typed, 0, 1); })),
      modelled(count_axis("depth", "Kernels in each step", &Config::depth, 1, most_depth)),
      modelled(count_axis("waits", "Waits in each step; with 0 the thread runs ahead of its GPU", &Config::waits, 0,
                          most_waits)),
      modelled(wait_shares_axis()),
      modelled(switch_axis("graphs", "Launch the kernels between two waits as one CUDA graph", &Config::graphs)),
      modelled(switch_axis("lockstep", "A barrier after each step", &Config::lockstep)),
      modelled(duration_axis("loader-work", "A loader's CPU time for one batch", &Config::loader_work, {})),
      modelled(duration_axis("loader-wait", "Its time asleep on storage for one batch", &Config::loader_wait, {})),
      modelled(bytes_axis("upload", "Bytes copied to the GPU in each step, such as 16MiB", &Config::upload)),
      modelled(bytes_axis("download", "Bytes copied back in each step", &Config::download)),
      modelled(choice_axis("host-memory", "The host's end of those copies", &Config::host_memory)),
      modelled(bytes_axis("all-reduce", "The size of an exchange among all GPUs", &Config::all_reduce)),
      modelled(count_axis("exchanges", "Such exchanges in each step", &Config::exchanges, 1, most_exchanges)),
      modelled(switch_axis("overlap", "Copies and exchanges run beside the kernels", &Config::overlap)),
      modelled(link_axis()),
      modelled(record(text_axis("card", "The card that the kernels were timed on", &Config::card))),
      modelled(record(text_axis("workload", "The workload of `compare` that they are like", &Config::workload))),
      modelled(record(text_axis("cpu", "The CPU that the host's work was timed on", &Config::cpu))),
      modelled(record(number_axis("cpu-speed", "Its measured single-thread speed", &Config::cpu_speed,
                                  [](std::string_view typed) { return parse_number(typed, 0, most_cpu_speed); }))),
      modelled(
          record(number_axis("staging-speed", "The GB/s at which it copied pageable memory", &Config::staging_speed,
                             [](std::string_view typed) { return parse_number(typed, 0, most_staging_speed); }))),
      modelled(choice_axis("wait", "How a worker waits for its GPU", &Config::wait)),
  };
}

}  // namespace

std::vector<AxisValue> Axis::parse_list(std::string_view list) const {
  if (!takes_list) return {parse(list)};
  std::vector<AxisValue> values;
  for_each_listed(list, [&](const std::string& item) { values.push_back(parse(item)); });
  say_if_ambiguous(*this, list);
  return values;
}

std::span<const Axis> axes() {
  static const std::vector<Axis> all = declare_axes();
  return all;
}

const Axis& axis_named(std::string_view name) {
  return axes()[index_of_name("axis", name, mapped(axes(), &Axis::key))];
}

std::optional<std::string> beyond_model(const Config& config) {
  for (const Axis& axis : axes()) {
    if (!axis.beyond_model && axis.field(config) != axis.field({})) return "the model does not cover --" + axis.name;
    if (auto reason = axis.beyond_model ? axis.beyond_model(config) : std::nullopt) return reason;
  }
  return std::nullopt;
}

std::vector<const Axis*> varying_axes(std::span<const Config> configs) {
  if (configs.empty()) return {};
  return axes_where([&](const Axis* axis) {
    const Field first = axis->field(configs.front());
    return std::ranges::any_of(configs, [&](const Config& config) { return axis->field(config) != first; });
  });
}

std::vector<const Axis*> axes_set_in(const Config& config, std::initializer_list<std::string_view> always) {
  return axes_where([&](const Axis* axis) {
    return std::ranges::count(always, axis->name) > 0 || axis->field(config) != axis->field({});
  });
}

std::string describe(const Config& config, std::span<const Axis* const> shown) {
  return joined(mapped(shown, [&](const Axis* axis) {
    return axis->name + " " + (axis->takes_list ? axis->text(config) : in_quotes(axis->text(config)));
  }));
}

}  // namespace hostpace
