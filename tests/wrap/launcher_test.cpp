#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>

#include "commands/wrap/summary.hpp"
#include "experiment/file.hpp"
#include "job/preload.hpp"
#include "system/cpu_time.hpp"
#include "tests/support/rights.hpp"
#include "tests/wrap/fixture.hpp"

namespace hostpace::test {
namespace {

/// A launcher, its command and its witness.
std::vector<TaskStat> tree_once_witnessed(const Running& launcher, const std::string& command) {
  std::vector<TaskStat> tree;
  REQUIRE(eventually([&] {
    tree = process_tree({}, launcher.pid());
    return std::ranges::count(tree, command, &TaskStat::name) +
               std::ranges::count(tree, "hp-witness", &TaskStat::name) ==
           2;
  }));
  return tree;
}

pid_t id_in(const std::vector<TaskStat>& tree, const char* name) {
  return std::ranges::find(tree, name, &TaskStat::name)->id;
}

/// What a command that counts `signal` prints, once the signal after that has come with a value.
std::string end_of_counting(Running& launcher, int signal) {
  sigqueue(launcher.pid(), signal + 1, {.sival_int = 77});
  return launcher.finish().out;
}

/// The command, in a process that a shell has prepared.
Words after(const std::string& script, Words command) {
  command.insert(command.begin(), {"sh", "-c", script + R"(; exec "$@")", "sh"});
  return command;
}

}  // namespace

TEST_CASE("the command keeps its streams and its exit status") {
  const Outcome outcome =
      Running{hostpace_command("wrap -- sh -c", {"cat; echo own >&2; exit 3"}), {}, "given"}.finish();
  CHECK(outcome.status == 3);
  CHECK(outcome.out == "given");
  CHECK(outcome.err.starts_with("own\nhostpace wrap: no waits seen; "));
}

TEST_CASE("the command's arguments arrive as they were typed") {
  const std::vector<std::string> words{"[a,b]", "",   "--", "--pin", "run", "wrap", "%%",
                                       "++",    "{}", "[]", "-h",    "a b", "'q'"};
  std::string expected;
  for (const std::string& word : words) expected += word + "|";
  CHECK(run_hostpace(GENERATE("wrap -- printf %s|", "wrap --wait spin printf %s|"), words).out == expected);
}

TEST_CASE("a script that names no interpreter runs as it would from a shell") {
  const Scratch scratch;
  const std::string script = scratch.write("job", "echo \"$1\"\n");
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  CHECK(run_hostpace("wrap --", {script, "a b"}).out == "a b\n");
}

TEST_CASE("the launcher dies of the signal that killed the command") {
  const Pipe summary;
  const Child launcher{{.arguments = hostpace_command("wrap -- sh -c", {"kill -USR1 $$"}),
                        .descriptors = {{STDERR_FILENO, summary.writer.number()}}}};
  CHECK(launcher.wait().status == W_EXITCODE(0, SIGUSR1));
}

TEST_CASE("a signal to the launcher reaches the command") {
  const Scratch scratch;
  const int signal = GENERATE(SIGTERM, SIGHUP, SIGUSR1, SIGPWR, SIGRTMIN + 3);
  // It may be ignored here, as under nohup, and a shell cannot trap that.
  std::signal(signal, SIG_DFL);
  const std::string script = fmt::format("trap 'exit 9' {}; : > \"$0\"; while :; do sleep 0.02; done", signal);
  Running running{hostpace_command("wrap -- sh -c", {script, scratch / "ready"})};
  REQUIRE(eventually([&] { return std::filesystem::exists(scratch / "ready"); }));
  kill(running.pid(), signal);
  CHECK(running.finish().status == 9);
}

TEST_CASE("a signal reaches the command once, whether it was sent to the launcher, the group or every process") {
  SKIP_UNLESS_WRAPPING();
  Running running{hostpace_command("wrap --", subject("--count-signals " + std::to_string(SIGRTMIN)))};
  const std::vector<TaskStat> tree = tree_once_witnessed(running, "counting");
  // Real-time signals are queued, so that none hides another.
  kill(running.pid(), SIGRTMIN);
  kill(-running.pid(), SIGRTMIN);
  for (const TaskStat& process : tree) kill(process.id, SIGRTMIN);
  CHECK(end_of_counting(running, SIGRTMIN) == "3 signals, then 77\n");
}

TEST_CASE("a signal to the launcher and at once to its group, as from timeout, reaches the command once") {
  SKIP_UNLESS_WRAPPING();
  Running running{hostpace_command("wrap --", subject("--count-signals " + std::to_string(SIGALRM)))};
  const std::vector<TaskStat> tree = tree_once_witnessed(running, "counting");
  const pid_t witness = id_in(tree, "hp-witness");
  const auto proc = [](pid_t pid, const char* file) {
    return SystemFiles{}.read(fmt::format("/proc/{}/{}", pid, file));
  };
  // A signal that is sent by a pattern for the command's line must reach the witness too.
  CHECK_THAT(proc(witness, "cmdline"), has("--count-signals"));

  // With the witness stopped, the launcher is still at the first signal when the second comes.
  kill(witness, SIGSTOP);
  REQUIRE(eventually([&] { return task_stat({}, fmt::format("/proc/{}", witness))->state == 'T'; }));
  kill(running.pid(), SIGALRM);
  REQUIRE(
      eventually([&] { return proc(running.pid(), "status").find("ShdPnd:\t0000000000000000") != std::string::npos; }));
  kill(-running.pid(), SIGALRM);
  kill(witness, SIGCONT);
  CHECK(end_of_counting(running, SIGALRM) == "1 signals, then 77\n");
}

TEST_CASE("a signal reaches a command once after it has left the launcher's group") {
  SKIP_UNLESS_WRAPPING();
  Running running{hostpace_command("wrap --", subject(fmt::format("--count-signals {} leaving", SIGRTMIN)))};
  const std::vector<TaskStat> tree = tree_once_witnessed(running, "counting");
  const pid_t witness = id_in(tree, "hp-witness");
  REQUIRE(eventually([&] { return getpgid(witness) != running.pid(); }));
  kill(-running.pid(), SIGRTMIN);
  for (const TaskStat& process : tree) kill(process.id, SIGRTMIN);
  CHECK(end_of_counting(running, SIGRTMIN) == "2 signals, then 77\n");
}

TEST_CASE("a signal that was ignored at the start stays so for the command, and reaches it if it listens") {
  SKIP_UNLESS_WRAPPING();
  const auto ignoring = [](const Words& command) { return after("trap '' HUP", command); };
  const Words hanging_up{"sh", "-c", "kill -HUP $$; echo alive"};
  const Outcome plain = Running{ignoring({"env", "sh", "-c", hanging_up.back()})}.finish();
  SKIP_UNLESS(plain.out == "alive\n", "under qemu, a second exec forgets what was ignored");
  CHECK(Running{ignoring(hostpace_command("wrap --", hanging_up))}.finish().out == "alive\n");
  Running running{ignoring(hostpace_command("wrap --", subject("--count-signals " + std::to_string(SIGHUP))))};
  tree_once_witnessed(running, "counting");
  kill(running.pid(), SIGHUP);
  CHECK(end_of_counting(running, SIGHUP) == "1 signals, then 77\n");
}

TEST_CASE("stopping and continuing the launcher, or its group, does the same to the command") {
  SKIP_UNLESS_WRAPPING();
  Running running{hostpace_command(GENERATE("wrap -- sleep 100", "wrap -- timeout 100 sleep 100"))};
  const std::vector<TaskStat> tree = tree_once_witnessed(running, "sleep");
  const pid_t command = id_in(tree, "sleep");
  const auto both_are = [&](char state) {
    return std::ranges::all_of(std::array{running.pid(), command},
                               [&](pid_t pid) { return task_stat({}, fmt::format("/proc/{}", pid))->state == state; });
  };
  const pid_t witness = id_in(tree, "hp-witness");
  REQUIRE(eventually([&] { return (getpgid(witness) == running.pid()) == (getpgid(command) == running.pid()); }));
  for (const pid_t target : {running.pid(), -running.pid(), running.pid()}) {
    kill(target, SIGTSTP);
    CHECK(eventually([&] { return both_are('T'); }));
    kill(target, SIGCONT);
    CHECK(eventually([&] { return both_are('S'); }));
  }
  kill(running.pid(), SIGTERM);
  CHECK(running.finish().status == 128 + SIGTERM);
}

TEST_CASE("a pipe that the command closes is closed, though the launcher inherited it too") {
  Pipe ready;
  const Child launcher{{.arguments = hostpace_command("wrap -- sh -c", {"exec sleep 100 7>&-"}),
                        .descriptors = {{7, ready.writer.number()}}}};
  ready.writer = Descriptor{};
  char letter = 0;
  CHECK(read(ready.reader.number(), &letter, 1) == 0);
  CHECK_FALSE(launcher.ending());
}

TEST_CASE("a limit on files that is too small for the summary's memory is named") {
  CHECK_THAT(Running{after("ulimit -f 100", hostpace_command("wrap -- true"))}.finish().err, has("ulimit -f"));
}

TEST_CASE("the summary covers a command that cannot open the launcher's files, and names a cleared environment") {
  SKIP_UNLESS_WRAPPING();
  CHECK_THAT(run_hostpace("wrap -- env -i true").err, has("cleared"));
  // As for another user, the launcher's own descriptor cannot be opened.
  const std::string hiding = R"(HOSTPACE_TALLY=/proc/0/fd/${HOSTPACE_TALLY##*/} exec "$@")";
  Words command = subject("dlsym legacy stream");
  command.insert(command.begin(), {hiding, "sh"});
  CHECK_THAT(run_hostpace("wrap -- sh -c", command, with_fake_cuda()).err, has("1 wait (1 stream)"));
}

TEST_CASE("the summary covers a command that becomes another user") {
  SKIP_UNLESS_WRAPPING();
  namespace fs = std::filesystem;
  constexpr uid_t other_user = 65534;
  // The build folder may be closed to other users.
  const Scratch scratch;
  for (const char* file :
       {"bin/hostpace", "lib/libhostpace-wrap.so", "tests/wrap/subject", "tests/fake_cuda/libcuda.so.1"}) {
    const fs::path copy = scratch / file;
    fs::create_directories(copy.parent_path());
    fs::copy_file(built(file), copy);
  }
  constexpr fs::perms usable = fs::perms::others_read | fs::perms::others_exec;
  for (const fs::path& path : fs::recursive_directory_iterator{scratch.path()})
    fs::permissions(path, usable, fs::perm_options::add);
  fs::permissions(scratch.path(), usable, fs::perm_options::add);
  SKIP_UNLESS(may_run_as(other_user, scratch / "tests/wrap/subject"),
              "needs root, and a temporary folder that another user can reach");

  Words command = after("id -u", {scratch / "tests/wrap/subject", "dlsym", "legacy", "stream"});
  const std::string id = std::to_string(other_user);
  command.insert(command.begin(),
                 {scratch / "bin/hostpace", "wrap", "--", "setpriv", "--reuid", id, "--regid", id, "--clear-groups"});
  const Outcome outcome = Running{command, {{"LD_LIBRARY_PATH", scratch / "tests/fake_cuda"}}}.finish();
  CHECK(outcome.out == id + "\nstream 0\n");
  CHECK_THAT(outcome.err, has("1 wait (1 stream)"));
}

TEST_CASE("killing the launcher outright kills the command") {
  SKIP_UNLESS_WRAPPING();
  Running running{hostpace_command("wrap -- sh -c", {"exec sleep 100"})};
  const std::vector<TaskStat> tree = tree_once_witnessed(running, "sleep");
  kill(running.pid(), SIGKILL);
  for (const TaskStat& process : tree) {
    CHECK(eventually([&] {
      const auto left = task_stat({}, fmt::format("/proc/{}", process.id));
      return !left || left->state == 'Z';
    }));
  }
}

TEST_CASE("a command that cannot start gets a shell's status, and bad options are refused before it does") {
  const Outcome missing = run_hostpace("wrap -- no-such-program");
  CHECK(missing.status == 127);
  CHECK_THAT(missing.err, has("cannot start no-such-program"));
  CHECK(run_hostpace("wrap -- /").status == 126);

  const auto [line, message] = GENERATE(table<std::string, std::string>({
      {"wrap --wait spinn -- echo ran", "did you mean 'spin'"},
      {"wrap --save /no/such/folder/x.toml -- echo ran", "--save"},
      {"wrap --save - -- echo ran", "standard output is the command's"},
      {"wrap --save /dev/stdout -- echo ran", "standard output is the command's"},
      {"wrap --pinn -- echo ran", "did you mean '--pin'"},
      {"wrap", "COMMAND"},
  }));
  const Outcome refused = run_hostpace(line);
  CHECK(refused.status == 2);
  CHECK(refused.out.empty());
  CHECK_THAT(refused.err, has(message));
}

TEST_CASE("children inherit the wait, and one summary covers them") {
  SKIP_UNLESS_WRAPPING();
  const std::string child = shell_line(subject("runtime12 legacy stream event"));
  const Outcome outcome = run_hostpace("wrap -- sh -c", {child + " & " + child + "; wait"}, with_fake_cuda());
  CHECK(outcome.err.starts_with("hostpace wrap: 4 waits (2 stream, 2 event) in 2 processes"));
}

TEST_CASE("the library is found beside a moved program, in a folder with a space, and missed plainly") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const std::filesystem::path prefix = scratch / "my tools";
  const auto install = [&](const std::string& file) {
    std::filesystem::create_directories((prefix / file).parent_path());
    std::filesystem::copy_file(built(file), prefix / file);
  };
  auto command = subject("dlsym legacy stream");
  command.insert(command.begin(), {prefix / "bin/hostpace", "wrap", "--"});
  install("bin/hostpace");
  const Outcome without = Running{command, with_fake_cuda()}.finish();
  CHECK(without.out == "stream 0\n");
  CHECK_THAT(without.err, has("the library could not be loaded"));
  install("lib/libhostpace-wrap.so");
  CHECK_THAT((Running{command, with_fake_cuda()}.finish().err), has("1 wait (1 stream)"));
}

TEST_CASE("a saved shape is an experiment, and no shape leaves the file alone") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const std::string save = "wrap --save " + scratch.write("shape.toml", saved_step_mark) + " --";
  CHECK_THAT(run_hostpace(save + " true").err, has("was not written"));
  CHECK(scratch.read("shape.toml") == saved_step_mark);

  run_hostpace(save + " env API_KEY=secret", subject("runtime12 legacy stream stream stream"), with_fake_cuda());
  CHECK_THAT(scratch.read("shape.toml"), !has("secret"));
  const auto cells = expand(load_experiment(scratch / "shape.toml"), {});
  REQUIRE_FALSE(cells.empty());
  CHECK(cells[0].config.depth == 3);
  CHECK(cells[0].config.waits == 3);
}

}  // namespace hostpace::test
