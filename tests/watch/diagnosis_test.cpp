#include "commands/watch/watched.hpp"
#include "experiment/file.hpp"
#include "tests/support/check.hpp"

namespace hostpace::test {
namespace {

/// A process of one thread, on CPU 0.
ProcessActivity& add_process(Watched& watched, pid_t id, pid_t parent, double ran, double queued) {
  const Activity activity{.id = id, .name = "main", .cpu_cores = ran, .queued = queued, .allowed = {0}};
  return watched.seen.processes.emplace_back(ProcessActivity{activity, parent, 1, {{activity, {{0, 10}}}}});
}

void add_rank(Watched& watched, pid_t id, double ran, double queued, std::optional<double> gpu_use) {
  add_process(watched, id, 1, ran, queued);
  WatchedRank& rank = watched.ranks.emplace_back(WatchedRank{id});
  if (!gpu_use) return;
  rank.cards = {std::to_string(id)};
  watched.around.cards[std::to_string(id)].near = {0, 1};
  watched.utilisation[std::to_string(id)] = *gpu_use;
}

Watched one_thread(double ran, double queued, std::optional<double> gpu_use) {
  Watched watched{.seen = {.allowed = {0}},
                  .around = {.allotment = {.allowed = {0}, .cpuset = {0, 8, 9}, .online = {0, 1, 8, 9, 10}}}};
  add_rank(watched, 9, ran, queued, gpu_use);
  return watched;
}

/// The verdict's cause, and then the other findings' kinds.
std::string kinds_for(const Watched& watched) {
  const auto findings = diagnose(watched);
  std::string kinds = findings[0].cause ? name_of(*findings[0].cause) + ":" : "?:";
  for (const Finding& finding : std::span{findings}.subspan(1)) kinds += " " + finding.kind;
  return kinds;
}

Config saved_config(const Watched& watched) {
  return expand(parse_experiment(situation_experiment(watched), "saved"), {}).at(0).config;
}

}  // namespace

TEST_CASE("a full core is spinning or work by what the GPU does, or else unclear") {
  CHECK(kinds_for(one_thread(1, 0, 0.97)) == "gpu: spinning");
  CHECK(kinds_for(one_thread(1, 0, 0.1)) == "launching: working");
  CHECK(kinds_for(one_thread(1, 0, 0.6)) == "?: unclear");
  CHECK(kinds_for(one_thread(1, 0, std::nullopt)) == "?: unclear");

  Watched shared = one_thread(1, 0, 0.97);
  shared.around.cards["9"].other_processes = 1;
  CHECK(kinds_for(shared) == "gpu: unclear");
  Watched sleeping = one_thread(0.9, 0, 0.97);
  sleeping.seen.processes[0].threads[0].sleeps_per_s = 2000;
  CHECK(kinds_for(sleeping) == "gpu: unclear");
}

TEST_CASE("a starved thread's idle GPU is no sign that it works") {
  CHECK(kinds_for(one_thread(0.33, 0.67, 0.33)) == "cores: starved unclear");
  CHECK(kinds_for(one_thread(0.33, 0.67, 0.05)) == "cores: starved working");
}

TEST_CASE("a process with CPU to spare is not limited by it, unless its threads may be taking turns") {
  CHECK(kinds_for(one_thread(0.2, 0.01, 0.97)) == "gpu: not-cpu-limited");
  CHECK(kinds_for(one_thread(0, 0, std::nullopt)) == "?: not-cpu-limited");
  Watched taking_turns = one_thread(0.3, 0, 0.2);
  taking_turns.seen.processes[0].cpu_cores = 1;
  CHECK(kinds_for(taking_turns) == "?: unclear");
}

TEST_CASE("queueing behind neighbours is starving, and they are named, and saved as load") {
  Watched watched = one_thread(0.33, 0.67, 0.35);
  watched.seen.others_by_cpu[0] = 0.67;
  watched.seen.neighbours = {{5, "make", 0.67}};
  watched.around.shares_group[5] = true;
  CHECK(kinds_for(watched) == "neighbours: starved unclear");
  CHECK_THAT(diagnose(watched)[1].text, has("waited for a CPU 67%") && has("make (5)"));
  CHECK(saved_config(watched).load == 2);
  CHECK(saved_config(watched).cores == 1);
}

TEST_CASE("a rank that sleeps waits for its loaders, their cores or their storage, and they are no load") {
  const auto [ran, queued, kinds] = GENERATE(table<double, double, std::string>(
      {{0.95, 0, "loaders: loaders"}, {0.3, 0.7, "cores: starved"}, {0.1, 0, "storage: storage"}}));
  Watched watched = one_thread(0.3, 0, 0.3);
  for (const pid_t id : {10, 11}) add_process(watched, id, 9, ran, queued);
  CHECK(kinds_for(watched) == kinds);
  CHECK(saved_config(watched).load == 0);
}

TEST_CASE("the rank that the others wait for is the one that is diagnosed") {
  Watched watched = one_thread(1, 0, 1);
  add_rank(watched, 20, 0.4, 0.6, 0.4);
  CHECK(kinds_for(watched) == "cores: slowest-rank starved unclear");
  CHECK_THAT(diagnose(watched)[1].text, has("Process 20"));
}

TEST_CASE("queueing under a quota beside idle CPUs is throttling alone") {
  Watched watched = one_thread(0.25, 0.75, std::nullopt);
  watched.seen.quota = watched.around.allotment.quota = 0.25;
  watched.seen.throttled_share = 1;
  watched.seen.others_by_cpu[0] = 0.2;
  CHECK(kinds_for(watched) == "quota: throttled unclear");
  CHECK(saved_config(watched).quota == 0.25);
  CHECK(saved_config(watched).load == 0);
}

TEST_CASE("a thread far from its card is misplaced, if the card's place is known") {
  Watched watched = one_thread(0.2, 0, 0.9);
  watched.around.cards["9"].near = {8, 9, 10};
  CHECK(diagnose(watched).back().fix == "taskset --all-tasks --cpu-list --pid 8 9");
  watched.around.cards["9"].near = {10};
  CHECK(diagnose(watched).back().kind == "misplaced");
  watched.around.cards["9"].near.clear();
  CHECK(kinds_for(watched) == "gpu: not-cpu-limited");
}

}  // namespace hostpace::test
