// A wait means what CUDA's means, on the fake driver and on a real one.
#include "system/nvml.hpp"
#include "tests/wrap/fixture.hpp"

namespace hostpace::test {
namespace {

const Words meanings{"later-write",  "later-work",    "later-work-copy", "later-work-context",
                     "later-record", "later-capture", "no-barrier",      "query-after"};

void check_meanings(const Words& command, const Environment& environment) {
  std::string expected;
  for (const std::string& scene : meanings) expected += scene + " 0\n";
  Words whole = command;
  whole.insert(whole.end(), meanings.begin(), meanings.end());
  whole.emplace_back("exit");
  const Outcome outcome = Running{whole, environment}.finish();
  CAPTURE(command, outcome.err);
  CHECK(outcome.out == expected);
  CHECK(outcome.status == 0);
}

void check_slow_exit(Words command, const Environment& environment) {
  command.emplace_back("slow-exit");
  const Outcome outcome = Running{command, environment}.finish();
  CAPTURE(command, outcome.err);
  CHECK(outcome.out == "earlier 0, later 4\n");
  CHECK(outcome.status == 0);
}

Words wrapped_in(const std::string& mode, const std::string& line) {
  return hostpace_command("wrap --wait " + mode + " --", subject(line));
}

std::vector<Words> ways_of_waiting() {
  return {subject("dlsym legacy"),
          subject("library legacy"),
          wrapped_in("adaptive", "runtime12 legacy"),
          wrapped_in("blocking-event", "linked legacy"),
          wrapped_in("yield", "dlsym legacy"),
          wrapped_in("spin", "linked legacy"),
          wrapped_in("blocking", "runtime12 legacy"),
          wrapped_in("auto", "dlsym legacy"),
          wrapped_in("off", "linked legacy")};
}

void check_rests(const Environment& environment) {
  const auto output = [&](const Words& command) {
    const Outcome outcome = Running{command, environment}.finish();
    UNSCOPED_INFO(outcome.err);
    return outcome.out;
  };
  CHECK(output(subject("dlsym legacy rests-in-wait")) == "rests-in-wait 0\n");
  CHECK(output(subject("library legacy rests-in-wait flags")) == "rests-in-wait 1\nflags 0\n");
  CHECK(output(wrapped_in("adaptive", "library legacy rests-in-wait")) == "rests-in-wait 1\n");
  CHECK(output(wrapped_in("adaptive",
                          "linked legacy ask-blocking rests-in-free rests-in-wait rests-in-copy "
                          "rests-in-queue rests-in-own-yields")) ==
        "ask-blocking 0\nrests-in-free 1\nrests-in-wait 1\nrests-in-copy 1\nrests-in-queue 1\nrests-in-own-yields 0\n");
  CHECK(output(wrapped_in("adaptive", "linked legacy rests-in-queue-of-another")) == "rests-in-queue-of-another 1\n");
}

bool has_card() { return !NvmlCard::all().empty(); }

}  // namespace

TEST_CASE("whatever another thread does meanwhile, a wait means what CUDA's means") {
  SKIP_UNLESS_WRAPPING();
  check_meanings(GENERATE(from_range(ways_of_waiting())), with_fake_cuda());
}

TEST_CASE("on a real card, whatever another thread does meanwhile, a wait means what CUDA's means", "[gpu]") {
  SKIP_UNLESS_WRAPPING();
  SKIP_UNLESS(has_card(), "needs a GPU");
  check_meanings(GENERATE(from_range(ways_of_waiting())), {});
}

TEST_CASE("a wait goes on while the process exits, though the driver refuses new calls") {
  SKIP_UNLESS_WRAPPING();
  check_slow_exit(GENERATE(from_range(ways_of_waiting())), with_fake_cuda());
}

TEST_CASE("on a real card, a wait goes on while the process exits, though the driver refuses new calls", "[gpu]") {
  SKIP_UNLESS_WRAPPING();
  SKIP_UNLESS(has_card(), "needs a GPU");
  check_slow_exit(GENERATE(from_range(ways_of_waiting())), {});
}

TEST_CASE("the thread sleeps in each of the driver's waits, and not in yields of its own") {
  SKIP_UNLESS_WRAPPING();
  check_rests(with_fake_cuda());
}

TEST_CASE("on a real card, the thread sleeps in each of the driver's waits, and not in yields of its own", "[gpu]") {
  SKIP_UNLESS_WRAPPING();
  SKIP_UNLESS(has_card(), "needs a GPU");
  check_rests({});
}

}  // namespace hostpace::test
