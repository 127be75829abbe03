// What the step loop adds to a step, beside a bare loop of one launch and one wait.
#include "bench/commands.hpp"

#if HOSTPACE_CUDA
#include <fmt/format.h>

#include <future>

#include "gpu/burn.hpp"
#include "gpu/cuda/timed_card.hpp"
#include "output/output_file.hpp"
#include "output/result_views.hpp"
#include "runner/crew.hpp"
#include "runner/trial.hpp"
#include "system/placement.hpp"

namespace hostpace::bench {
namespace {

/// Steps a second, of all threads together.
double bare_loop(const Bench& bench, cuda::TimedCard& card, const Config& config, Duration window) {
  const Placement placement = place(bench.host.cpus(), near_cpus(bench, config.gpus), config.cores, 0, Pin::core);
  card.prepare(DeviceFlag::spin, static_cast<std::size_t>(config.gpus));
  const TimedShape shape = timed_shape(config, 0);
  const auto state = card.device().allocate({sizeof(TimedState) * 16 * placement.workers.size()});
  const auto start = Clock::now() + window / 4;

  std::vector<std::future<double>> rates;
  rates.reserve(placement.workers.size());
  for (std::size_t worker = 0; std::cmp_less(worker, config.gpus); ++worker) {
    rates.push_back(std::async(std::launch::async, [&, worker] {
      bench.host.pin_thread(placement.workers[worker]);
      card.device().bind();
      const auto step = [&, stream = card.stream(worker), own = state.get() + sizeof(TimedState) * 16 * worker] {
        card.launch_timed(stream, shape, own, false);
        HOSTPACE_CUDA_CALL(card.device(), cuStreamSynchronize, stream);
      };
      while (Clock::now() < start) step();
      // A fixed count, so that the loop does not even read the clock.
      const auto steps = window / (config.kernel + 10us);
      const auto begun = Clock::now();
      for (auto done = steps; done > 0; --done) step();
      return static_cast<double>(steps) / Seconds{Clock::now() - begun}.count();
    }));
  }
  double total = 0;
  for (auto& rate : rates) total += rate.get();
  return total;
}

class OverheadCommand {
 public:
  explicit OverheadCommand(CLI::App& command) {
    command.add_option("--repeats", repeats_)->check(CLI::Range(2, 1000))->capture_default_str();
  }

  [[nodiscard]] int run() const {
    constexpr Duration window = 100ms;
    const Host host;
    const auto backend = open_backend(BackendKind::cuda);
    const Bench bench{host, *backend};
    auto devices = cuda::visible_devices();
    cuda::TimedCard card{devices.front()};

    // The bare loop drives one card, so several workers are comparable only on a machine that has one.
    const int many = devices.size() == 1 ? std::min(static_cast<int>(host.cpus().size()), 16) : 1;
    Table table{.columns = {{"workers", true},
                            {"kernel"},
                            {"driver"},
                            {"bare step, us", true},
                            {"hostpace adds, us", true},
                            {"source"}}};
    for (const auto& [workers, kernel, driver] : {std::tuple{1, 5us, DriverKind::threads},
                                                  {1, 200us, DriverKind::threads},
                                                  {many, 200us, DriverKind::threads},
                                                  {many, 200us, DriverKind::openmp}}) {
      const Config config{
          .gpus = workers, .cores = workers, .wait = WaitMode::spin, .kernel = kernel, .driver = driver};
      std::vector<double> bare;
      std::vector<double> added;
      for (int repeat = 0; repeat < repeats_; ++repeat) {
        bare.push_back(1e6 * workers / bare_loop(bench, card, config, window));
        added.push_back(1e6 * workers / run_trial(bench, config, window, 0)->sample[Metric::steps_per_s] - bare.back());
      }
      table.rows.push_back({std::to_string(workers), to_text(config.kernel), name_of(driver),
                            with_interval(estimate_mean(bare)), with_interval(estimate_difference(added)),
                            name_of(backend->source(config))});
    }
    OutputFile{"-"}.write(terminal_table(table));
    return exit_done;
  }

 private:
  int repeats_ = 8;
};

}  // namespace

void add_overhead_command(CLI::App& program) {
  add_command<OverheadCommand>(program, "overhead", "What the harness adds to a bare launch-and-wait loop");
}

}  // namespace hostpace::bench
#else
void hostpace::bench::add_overhead_command(CLI::App& /*program*/) {}
#endif
