// What must hold of any cell on any box.
#include <fmt/format.h>

#include <cmath>

#include "model/planner.hpp"
#include "model/step_fit.hpp"
#include "model/step_shape.hpp"
#include "tests/support/check.hpp"
#include "topology/load.hpp"

namespace hostpace::test {
namespace {

constexpr double rounding = 1 + 1e-6;

int any_from(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }
/// Spread evenly over the powers of ten up to this one.
std::int64_t any_size(int digits) { return std::llround(std::pow(10, any_from(0, 10 * digits) / 10.0)); }
template <class Enum>
Enum any_of_enum() {
  return static_cast<Enum>(any_from(0, static_cast<int>(names_of<Enum>.size()) - 1));
}

Box any_box() {
  std::string text = fmt::format("sockets = 2\ncores_per_socket = {}\nthreads_per_core = {}\nmemory_gbps = {}\n",
                                 any_from(1, 8), any_from(1, 2), any_from(1, 200));
  std::vector<std::string> places{"socket0", "socket1"};
  const auto plugged_in = [&] {
    return fmt::format("on = '{}'\nlink = 'gen{}x{}'\n", *rc::gen::elementOf(places), any_from(1, 5),
                       1 << any_from(0, 4));
  };
  for (int left = any_from(0, 5); left > 0; --left) {
    text += fmt::format("[[switch]]\nname = 's{}'\n{}", left, plugged_in());
    places.push_back(fmt::format("s{}", left));
  }
  for (int left = any_from(1, 12); left > 0; --left) text += "[[gpu]]\n" + plugged_in();
  RC_LOG(text);
  return box_of(parse_description(text, "box"));
}

Config any_copies(const Box& box) {
  return {.gpus = any_from(1, static_cast<int>(box.routes.slots.size())),
          .cores = any_from(1, *box.cpus),
          .wait = any_of_enum<WaitMode>(),
          .kernel = 1us,
          .pin = any_of_enum<Pin>(),
          .driver = any_of_enum<DriverKind>(),
          .upload = {static_cast<std::uint64_t>(any_size(9))},
          .download = {static_cast<std::uint64_t>(any_from(0, 1) * any_size(9))},
          .lockstep = any_from(0, 3) == 0};
}

Config any_cell(const Box& box) {
  Config config = any_copies(box);
  config.kernel = any_size(6) * 1us;
  config.other_kernel = any_from(0, 1) * any_size(6) * 1us;
  config.jitter = any_from(0, 10) / 10.0;
  config.host_work = any_from(0, 1) * any_size(5) * 1us;
  config.depth = static_cast<int>(any_size(2));
  config.load = any_from(0, 1) * static_cast<int>(any_size(2));
  config.load_kind = *rc::gen::element(LoadKind::cpu, LoadKind::bursty);
  config.load_priority = any_of_enum<LoadPriority>();
  config.quota = any_from(0, 1) * static_cast<double>(any_size(3)) / 100;
  config.host_memory = any_of_enum<HostMemory>();
  config.graphs = any_from(0, 1) == 0;
  config.launch_work = any_from(0, 1) * any_size(3) * 1us;
  config.hidden_work = any_from(0, 1) * any_size(4) * 1us;
  config.waits = any_from(0, config.depth);
  config.loaders = any_from(0, 1) * any_from(1, 12);
  config.loader_work = any_from(0, 1) * any_size(6) * 1us;
  config.loader_wait = any_from(0, 1) * any_size(5) * 1us;
  config.overlap = any_from(0, 1) == 0;
  config.all_reduce = {static_cast<std::uint64_t>(any_from(0, 1) * any_size(9))};
  config.exchanges = static_cast<int>(any_size(2));
  if (!config.in_lockstep() && config.gpus_per_thread() == 1 && config.waits > 0) {
    config.threads = any_from(1, 6);
    config.thread_wait = any_from(0, 1) * any_size(4) * 1us;
    config.interlock = any_of_enum<Interlock>();
  }
  if (config.threads == 1 && any_from(0, 1) == 0) config.backward_passes = any_from(0, config.depth / 2);
  config.lock_slowdown = any_from(10, 20) / 10.0;
  config.wait_shares.assign(any_from(0, 3), any_from(0, 33) / 100.0);
  std::vector<const Axis*> all;
  for (const Axis& axis : axes()) all.push_back(&axis);
  RC_LOG(describe(config, all));
  return config;
}

TEST_CASE("no link carries more than its rate") {
  CHECK(rc::check([] {
    const Box box = any_box();
    const Config config = any_from(0, 1) == 0 ? any_copies(box) : any_cell(box);
    const Prediction prediction = predict(config, box);
    for (const double use : prediction.link_use) RC_ASSERT(use <= rounding);
    double own_links = 0;
    for (const Route& slot : std::span{box.routes.slots}.first(config.gpus)) own_links += slot.own_gbps;
    const double gbps = prediction.steps_per_s * (config.upload.count + config.download.count) / 1e9;
    RC_ASSERT(gbps <= own_links * rounding);
  }));
}

TEST_CASE("no more CPU or GPU time is used than exists") {
  CHECK(rc::check([] {
    const Box box = any_box();
    const Config config = any_cell(box);
    const Prediction prediction = predict(config, box);
    const double exists = config.quota > 0 ? std::min<double>(config.quota, config.cores) : config.cores;
    RC_ASSERT(prediction.cpu_cores > 0 && prediction.load_cores >= 0);
    RC_ASSERT(prediction.cpu_cores + prediction.load_cores <= exists * rounding);
    RC_ASSERT(prediction.steps_per_s * Seconds{config.thread_work() + config.loader_work}.count() <=
              prediction.cpu_cores * rounding);
    RC_ASSERT(prediction.gpu_busy > 0 && prediction.gpu_busy <= rounding);
  }));
}

TEST_CASE("beside load, a little more work changes the pace only a little, whether it is simulated or not") {
  CHECK(rc::check([] {
    Config config{.wait = *rc::gen::element(WaitMode::blocking, WaitMode::adaptive), .kernel = 1ms};
    config.load = any_from(1, 20);
    config.host_work = any_from(100, 700) * 1us;
    const double before = predict(config).steps_per_s;
    config.host_work += 10us;
    RC_ASSERT(std::abs(predict(config).steps_per_s / before - 1) < 0.12);
  }));
}

TEST_CASE("a step that the model can play is fitted back to its period and its work") {
  CHECK(rc::check([] {
    Config real{.kernel = (4 + any_size(4)) * 1us, .depth = static_cast<int>(any_size(3)), .pin = Pin::none};
    real.graphs = any_from(0, 2) == 0;
    real.waits = any_from(1, std::min(real.depth, 3));
    real.cores = real.threads = any_from(0, 2) == 0 ? any_from(2, 8) : 1;
    const Config seen = real;
    real.host_work = any_from(0, 1) * any_size(4) * 1us;
    real.launch_work = any_from(0, 1) * any_size(2) * 1us;
    real.hidden_work = any_from(0, 1) * any_size(4) * 1us;
    const StepShape shape = step_shape(real, operations_of(real), {}, costs_in({}, real, 0));
    const double rate = predict(real).steps_per_s;
    const Config fitted = fit_step(seen, {as_duration(1e6 / rate), as_duration(shape.cpu() * shape.waits)});
    RC_LOG(describe(real, axes_set_in(real, {})) + "\n" + describe(fitted, axes_set_in(fitted, {})));
    RC_ASSERT(std::abs(1e6 / predict(fitted).steps_per_s - 1e6 / rate) < 0.025 * 1e6 / rate + oversleep);
    RC_ASSERT(fitted.thread_work() + 100us > real.thread_work() * 0.94);
  }));
}

TEST_CASE("widening all links together never slows a workload of copies alone") {
  CHECK(rc::check([] {
    const Box box = any_box();
    Config config = any_copies(box);
    // The home-made waits start to spin when a wait gets short, which really can cost more than the link gains.
    if (config.wait > WaitMode::adaptive) config.wait = WaitMode::spin;
    const double factor = 1 + static_cast<double>(any_size(3)) / 100;
    Box wider = box;
    for (SharedLink& link : wider.routes.links) link.gbps *= factor;
    for (Route& slot : wider.routes.slots) slot.own_gbps *= factor;
    RC_ASSERT(predict(config, wider).steps_per_s * rounding >= predict(config, box).steps_per_s);
  }));
}

}  // namespace
}  // namespace hostpace::test
