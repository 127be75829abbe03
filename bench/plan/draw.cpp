// Draws the conditions for `measure` by a fixed rule. Keep the table: another C++ library shuffles differently.
#include <random>

#include "bench/plan/commands.hpp"
#include "bench/plan/readings.hpp"
#include "output/output_file.hpp"

namespace hostpace::bench {
namespace {

/// Deals every card once before any comes again, so that even a few conditions are spread.
class Deck {
 public:
  /// Each value with the number of its cards. An empty value is the default.
  Deck(std::mt19937& random, std::initializer_list<std::pair<const char*, int>> values) : random_(random) {
    for (const auto& [value, count] : values) cards_.insert(cards_.end(), count, value);
  }

  std::string deal() {
    if (dealt_ % cards_.size() == 0) std::ranges::shuffle(cards_, random_);
    return cards_[dealt_++ % cards_.size()];
  }

 private:
  std::mt19937& random_;
  std::vector<std::string> cards_;
  std::size_t dealt_ = 0;
};

/// Every condition takes something from the job: it has fewer cores than threads, load on them, or a narrower link.
class Dealer {
 public:
  explicit Dealer(unsigned seed) : random_(seed) {}

  /// The job gives its busy `threads` with its loaders, whether it `copies` much, and whether it has its `own_wait`.
  Reading condition_for(const Reading& job) {
    const int threads = std::stoi(value_in(job, "threads", "1"));
    Reading condition{{"wait", job.contains("own_wait") ? "" : waits_.deal()},
                      {"link", job.contains("copies") ? links_.deal() : ""}};
    const bool has_load = (threads == 1 && condition["link"].empty()) || !loads_.deal().empty();
    int cores = threads > 1 ? between(1, threads + (has_load ? 1 : 0)) : std::stoi(cores_.deal());
    int load = 0;
    if (has_load) {
      condition["pin"] = pins_.deal();
      if (condition["pin"] == "loose") cores = std::max(cores, 2);
      // Only a job with one launching thread has one core to be pinned to.
      if (condition["pin"] == "core" && job.contains("server")) condition["pin"].clear();
      load = threads > 1 ? between(std::max(cores - threads + 1, 1), cores + 2) : between(cores, cores + 3);
    }
    condition.insert({{"cores", std::to_string(cores)}, {"load", std::to_string(load)}});
    return condition;
  }

 private:
  int between(int least, int most) { return std::uniform_int_distribution{least, most}(random_); }

  std::mt19937 random_;
  Deck cores_{random_, {{"1", 4}, {"2", 2}, {"3", 1}, {"4", 1}}};
  Deck loads_{random_, {{"", 1}, {"yes", 3}}};
  Deck pins_{random_, {{"", 11}, {"core", 2}, {"loose", 1}}};
  Deck waits_{random_, {{"", 9}, {"blocking", 3}, {"adaptive", 3}, {"yield", 1}}};
  Deck links_{random_, {{"", 5}, {"gen3x1", 1}, {"gen3x4", 1}, {"gen3x8", 1}, {"gen4x4", 1}, {"gen4x8", 1}}};
};

class DrawCommand {
 public:
  explicit DrawCommand(CLI::App& command) {
    command.add_option("JOBS", jobs_, "A table of jobs, such as bench/plan/jobs.csv")->required();
    command.add_option("--seed", seed_, "Each gives other conditions")->required();
  }

  [[nodiscard]] int run() const {
    Dealer dealer{seed_};
    std::vector<Reading> rows;
    for (const Reading& job : load_readings(jobs_)) {
      std::vector<Reading> conditions;
      while (std::ssize(conditions) < std::stoi(job.at("conditions"))) {
        const Reading condition = dealer.condition_for(job);
        if (std::ranges::count(conditions, condition) == 0) conditions.push_back(condition);
      }
      conditions.front().insert(job.begin(), job.end());
      append(rows, conditions);
    }
    OutputFile{"-"}.write(readings_text(
        rows, {"job", "group", "command", "requests", "profile", "share", "cores", "load", "pin", "wait", "link"}));
    return exit_done;
  }

 private:
  std::string jobs_;
  unsigned seed_ = 0;
};

}  // namespace

void add_draw_command(CLI::App& program) {
  add_command<DrawCommand>(program, "draw", "Draw the conditions in which `measure` is to time real jobs");
}

}  // namespace hostpace::bench
