#include <fmt/format.h>
#include <sys/mman.h>

#include "job/preload.hpp"
#include "job/shared_tally.hpp"
#include "system/host.hpp"
#include "system/nvml.hpp"
#include "tests/wrap/fixture.hpp"

namespace hostpace::test {
namespace {

const Words routes{"linked", "plug-in", "dlsym", "default", "runtime11", "runtime12"};
const std::string every_wait =
    " stream event context context-v2 download upload large-upload unified row pageable unified-pageable";
const std::string every_wait_counted = "11 waits (1 stream, 1 event, 2 context, 7 copy)";

/// A thread that is off its core for a whole kernel finds the wait finished, so one is enough.
bool some_and_no_other(Words waits, const std::string& how) {
  std::erase(waits, "finished");
  return !waits.empty() && waits == Words(waits.size(), how);
}

}  // namespace

TEST_CASE("by every route, each wait is the driver's own, under the yield flag") {
  SKIP_UNLESS_WRAPPING();
  const std::string line = GENERATE(from_range(routes)) + GENERATE(" legacy", " per-thread") + every_wait;
  CAPTURE(line);
  const Played wrapped = play_wrapped("", line);
  CHECK(wrapped.status == 0);
  CHECK(wrapped.out == play(subject(line)).out);
  CHECK(wrapped.waits.size() == 11);
  CHECK(some_and_no_other(wrapped.waits, "yield"));
  CHECK_THAT(wrapped.err, has(every_wait_counted));
  CHECK_THAT(wrapped.err, has("launches per wait  1"));
}

TEST_CASE("a copy that does not wait is not made to") {
  SKIP_UNLESS_WRAPPING();
  const Played wrapped = play_wrapped("", "runtime12 per-thread quick-pinned quick-upload quick-on-card");
  CHECK(wrapped.out == "quick-pinned 0 running\nquick-upload 0 running\nquick-on-card 0 running\n");
  CHECK_THAT(wrapped.err, has("no waits seen; the program made 3 launches"));
}

TEST_CASE("the driver gets the chosen flags, which the program cannot undo, and the program reads back its own") {
  SKIP_UNLESS_WRAPPING();
  const auto [mode, how] = GENERATE(table<std::string, std::string>({{"auto", "spin"},
                                                                     {"spin", "spin"},
                                                                     {"yield", "yield"},
                                                                     {"blocking", "block"},
                                                                     {"blocking-event", "block"},
                                                                     {"adaptive", "yield"}}));
  const std::string line =
      "runtime12 legacy flags device-flags ask-yield flags device-flags ask-spin flags device-flags stream context "
      "download";
  const Played wrapped = play_wrapped("--wait " + mode, line);
  CHECK(wrapped.out == play(subject(line)).out);
  CHECK(some_and_no_other(wrapped.waits, how));
  CHECK_THAT(wrapped.err, has("The program chose its own wait"));
}

TEST_CASE("off leaves the program's flags") {
  SKIP_UNLESS_WRAPPING();
  CHECK(some_and_no_other(play_wrapped("--wait off", "runtime12 legacy ask-blocking stream stream stream").waits,
                          "block"));
}

TEST_CASE("a driver that does not yield through libc gets the program's flag back") {
  SKIP_UNLESS_WRAPPING();
  std::string line = "runtime12 legacy ask-blocking";
  for (int wait = 0; wait < 30; ++wait) line += " stream";
  const Played wrapped = play_wrapped("", line + " flags", {{"FAKE_CUDA_RAW_YIELD", "1"}});
  CHECK(some_and_no_other({wrapped.waits.begin() + 20, wrapped.waits.end()}, "block"));
  CHECK_THAT(wrapped.out, has("flags 4"));
  CHECK_THAT(wrapped.err, has("stayed CUDA's own"));
}

TEST_CASE("a driver that does not yield through libc is noticed where a program waits only in large copies") {
  SKIP_UNLESS_WRAPPING();
  const Played wrapped = play_wrapped("",
                                      "runtime12 legacy ask-blocking rests-in-copy rests-in-copy rests-in-copy "
                                      "rests-in-copy",
                                      {{"FAKE_CUDA_RAW_YIELD", "1"}});
  CHECK(wrapped.out.ends_with("rests-in-copy 1\n"));
}

TEST_CASE("a launcher can change the wait of a running program, and change it back") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const SharedTally tally;
  Environment environment = with_fake_cuda(preload_environment({}, tally.path()));
  environment["FAKE_CUDA_WAIT_LOG"] = scratch.write("waits", "");
  const Running running{subject("runtime12 legacy ask-spin for-ever"), environment};
  for (const auto& [mode, how] : {std::pair{preload::Mode{WaitMode::adaptive}, "yield\n"},
                                  {preload::off, "spin\n"},
                                  {WaitMode::blocking, "block\n"},
                                  {preload::off, "spin\n"}}) {
    tally.switch_to(mode);
    CHECK(eventually([&, how = how] { return scratch.read("waits").ends_with(how); }));
  }
}

TEST_CASE("a wrapped program tells the command's other processes on which CPU it waits") {
  SKIP_UNLESS_WRAPPING();
  const SharedTally tally;
  const Running running{subject("runtime12 legacy for-ever"), with_fake_cuda(preload_environment({}, tally.path()))};
  const int cpu = Host{}.cpus().back().number;
  REQUIRE(set_affinity(running.pid(), {cpu}));
  void* memory = mmap(nullptr, sizeof(preload::Tally), PROT_READ, MAP_SHARED, tally.descriptor(), 0);
  REQUIRE(memory != MAP_FAILED);
  const auto& latest = static_cast<const preload::Tally*>(memory)->latest_waiters[cpu % wait::cpus_told_apart];
  CHECK(eventually([&] { return latest.cpu_and_process == (static_cast<std::uint64_t>(cpu) << 32 | running.pid()); }));
  munmap(memory, sizeof(preload::Tally));
}

TEST_CASE("events follow the chosen wait too") {
  SKIP_UNLESS_WRAPPING();
  CHECK(some_and_no_other(play_wrapped("--wait blocking", "dlsym legacy event event event").waits, "block"));
  const std::string blocking_events = "dlsym legacy blocking-event blocking-event blocking-event";
  CHECK(some_and_no_other(play_wrapped("--wait spin", blocking_events).waits, "spin"));
  CHECK(some_and_no_other(play_wrapped("--wait off", blocking_events).waits, "block"));
  CHECK(some_and_no_other(play_wrapped("--wait blocking-event", "dlsym per-thread" + every_wait).waits, "block"));
}

TEST_CASE("flags that do not take are reported") {
  SKIP_UNLESS_WRAPPING();
  CHECK_THAT(play_wrapped("--wait blocking", "dlsym legacy stream event", {{"FAKE_CUDA_IGNORE_FLAGS", "1"}}).err,
             has("2 waits stayed CUDA's own"));
}

TEST_CASE("a fault comes back as the driver's error") {
  SKIP_UNLESS_WRAPPING();
  const Played wrapped =
      play_wrapped("", "runtime12 legacy stream stream event context download", {{"FAKE_CUDA_FAULT", "0:2"}});
  CHECK(wrapped.out == "stream 0\nstream 719\nevent 719\ncontext 719\ndownload 719\n");
}

TEST_CASE("a wait during a capture does what CUDA's does") {
  SKIP_UNLESS_WRAPPING();
  const std::string line = "runtime12 legacy capture spoil-capture stream stream";
  CHECK(play_wrapped("", line).out == play(subject(line)).out);
}

TEST_CASE("many threads, and a fork, lose no wait") {
  SKIP_UNLESS_WRAPPING();
  const Played wrapped = play_wrapped("", "runtime12 legacy threads fork stream");
  CHECK(wrapped.out == "threads 0\nfork 7\nstream 0\n");
  CHECK(wrapped.waits.size() == 401);
  CHECK_THAT(wrapped.err, has("401 waits"));
}

TEST_CASE("a wait for another card's stream is changed too, and leaves the context as it was") {
  SKIP_UNLESS_WRAPPING();
  const Played wrapped =
      play_wrapped("", "runtime12 legacy other-card", {{"FAKE_CUDA_DEVICES", "0000:0A:00.0,0000:0B:00.0"}});
  CHECK(wrapped.out == "other-card 0\n");
  CHECK(wrapped.waits.size() == 1);
  CHECK(wrapped.waits != Words{"spin"});
}

TEST_CASE("a wait ends though another thread keeps its stream busy") {
  SKIP_UNLESS_WRAPPING();
  CHECK(play_wrapped("", "runtime12 legacy fed-stream").out == "fed-stream 0\n");
}

TEST_CASE("what is not known passes through") {
  SKIP_UNLESS_WRAPPING();
  CHECK(play_wrapped("", GENERATE(from_range(routes)) + " legacy future-abi unknown-name").out ==
        "future-abi 42\nunknown-name 0\n");
}

TEST_CASE("a program without CUDA does not find it in the library") {
  SKIP_UNLESS_WRAPPING();
  CHECK(run_hostpace("wrap --", subject("--find cuStreamSynchronize")).out == "absent, an error\n");
  CHECK(run_hostpace("wrap --", subject("--find puts")).out == "found, no error\n");
  CHECK(run_hostpace("wrap --", subject("--weak reference")).out == "absent\n");
}

TEST_CASE("constructors keep their order, and may call CUDA while another thread first does") {
  SKIP_UNLESS_WRAPPING();
  const Words command{built("tests/wrap/subject"), built("tests/wrap/libstarting-plugin.so"), "lazily"};
  const Outcome outcome = run_hostpace("wrap --", command, with_fake_cuda());
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "in order\n");
  CHECK_THAT(outcome.err, has("2 waits (2 context)"));
}

TEST_CASE("the child of a fork can use the loader, though another thread was in dlsym") {
  SKIP_UNLESS_WRAPPING();
  CHECK(run_hostpace("wrap --", subject("--forks 150")).status == 0);
}

TEST_CASE("a signal handler can fork while its thread is in dlsym") {
  SKIP_UNLESS_WRAPPING();
  CHECK(run_hostpace("wrap --", subject("--handler-forks 50")).status == 0);
}

TEST_CASE("waits that find nothing to wait for do not turn the cure off, though some lose the core") {
  SKIP_UNLESS_WRAPPING();
  const Outcome outcome = run_hostpace("wrap --", subject("dlsym legacy held-up-waits"), with_fake_cuda());
  CHECK(outcome.out == "held-up-waits 0\n");
  CHECK_THAT(outcome.err, !has("stayed CUDA's own"));
}

TEST_CASE("a thread with the smallest stack can still use most of it") {
  SKIP_UNLESS_WRAPPING();
  CHECK(run_hostpace("wrap --", subject("--stack 9000")).status == 0);
  CHECK(run_hostpace("wrap --", subject("dlsym legacy small-stack"), with_fake_cuda()).out == "small-stack 0\n");
}

TEST_CASE("a misspelt wait is reported by a program that uses CUDA, and the cure stays on") {
  SKIP_UNLESS_WRAPPING();
  const Environment environment{{"LD_PRELOAD", built("lib/libhostpace-wrap.so")}, {"HOSTPACE_WAIT", "adaptiv"}};
  const Played played = play(subject("runtime12 legacy stream stream stream"), environment);
  CHECK(some_and_no_other(played.waits, "yield"));
  CHECK(played.err.starts_with("hostpace: HOSTPACE_WAIT=adaptiv is not a wait, so adaptive is used."));
  CHECK(std::ranges::count(played.err, '\n') == 1);
  CHECK(play({"true"}, environment).err.empty());
}

TEST_CASE("another preloaded library sees each wait once, on either side of ours") {
  SKIP_UNLESS_WRAPPING();
  const std::string ours = built("lib/libhostpace-wrap.so");
  const std::string other = built("tests/wrap/libother-preload.so");
  Environment environment{{"LD_PRELOAD", GENERATE(true, false) ? ours + ":" + other : other + ":" + ours}};
  if (GENERATE(true, false)) environment["OTHER_BY_HANDLE"] = "1";
  const Played played = play(subject("linked legacy stream"), environment);
  CHECK(played.out == "other saw the wait\nstream 0\n");
  CHECK(played.waits.size() == 1);
  CHECK(played.waits != Words{"spin"});
  CHECK(played.err.empty());
}

TEST_CASE("two variables do without the launcher, and a stale tally harms no file") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const Played played =
      play(subject("runtime11 legacy stream stream stream"), {{"LD_PRELOAD", built("lib/libhostpace-wrap.so")},
                                                              {"HOSTPACE_WAIT", "blocking"},
                                                              {"HOSTPACE_TALLY", scratch.write("notes", "mine")}});
  CHECK(some_and_no_other(played.waits, "block"));
  CHECK(played.err.empty());
  CHECK(scratch.read("notes") == "mine");
}

TEST_CASE("pinning keeps to the allowed CPUs near each card that is opened") {
  SKIP_UNLESS_WRAPPING();
  const Host host;
  SKIP_UNLESS(host.cpus().size() >= 2, "needs two CPUs");
  const Scratch root;
  root.write("sys/bus/pci/devices/0000:0a:00.0/local_cpulist", fmt::format("{},1000-1003\n", host.cpus()[0].number));
  root.write("sys/bus/pci/devices/0000:0b:00.0/local_cpulist", fmt::format("1001,{0}-{0}\n", host.cpus()[1].number));
  root.write("sys/bus/pci/devices/0000:0c:00.0/local_cpulist", "1000-1003\n");
  Environment environment{{"LD_PRELOAD", built("tests/wrap/libother-preload.so")},
                          {"OTHER_ROOT", root.path()},
                          {"FAKE_CUDA_DEVICES", "0000:0A:00.0,0000:0B:00.0"}};
  const std::string all_cpus = fmt::format("cpus {}\n", host.cpus().size());
  CHECK(play_wrapped("", "runtime12 legacy cpus", environment).out == all_cpus);

  const Played pinned = play_wrapped("--pin", "runtime12 legacy cpus second-card cpus", environment);
  CHECK(pinned.out == "cpus 1\nsecond-card 0\ncpus 2\n");
  CHECK_THAT(pinned.err, has("Pinned near 2 opened cards"));

  environment["FAKE_CUDA_DEVICES"] = GENERATE("0000:0C:00.0", "0000:0D:00.0");
  const Played unpinned = play_wrapped("--pin", "runtime12 legacy cpus", environment);
  CHECK(unpinned.out == all_cpus);
  CHECK_THAT(unpinned.err, has("Not pinned for 1 opened card"));
}

TEST_CASE("on a real card, every route and wait gives the plain program's results", "[gpu]") {
  SKIP_UNLESS_WRAPPING();
  const bool has_card = !NvmlCard::all().empty();
  SKIP_UNLESS(has_card, "needs a GPU");
  const auto [route, mode] = GENERATE(table<std::string, std::string>({{"runtime12 per-thread", "adaptive"},
                                                                       {"runtime11 legacy", "blocking"},
                                                                       {"plug-in per-thread", "blocking-event"},
                                                                       {"linked legacy", "adaptive"}}));
  const Words command =
      subject(route + every_wait +
              " flags device-flags ask-blocking flags device-flags ask-spin flags device-flags capture spoil-capture "
              "threads fed-stream fork quick-pinned quick-upload quick-on-card");
  const Outcome plain = Running{command}.finish();
  const Outcome wrapped = run_hostpace("wrap --wait " + mode + " --", command);
  CAPTURE(route, plain.err);
  CHECK(plain.status == 0);
  CHECK(wrapped.out == plain.out);
  CHECK_THAT(wrapped.err, has("414 waits (404 stream, 1 event, 2 context, 7 copy)"));
}

}  // namespace hostpace::test
