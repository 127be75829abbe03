// The product as someone outside the checkout gets it.
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

using namespace hostpace::test;

namespace {

std::string must_run(const std::vector<std::string>& arguments) {
  const Outcome outcome = Running{arguments}.finish();
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

void build_example(const Scratch& scratch, const std::vector<std::string>& options) {
  std::filesystem::copy(HOSTPACE_SOURCE_DIR "/examples/wait", scratch / "example");
  std::vector<std::string> configure{CMAKE_COMMAND, "-GNinja", "-S", scratch / "example", "-B", scratch / "build"};
  if (!HOSTPACE_CUDA) configure.emplace_back("-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON");
  configure.insert(configure.end(), options.begin(), options.end());
  must_run(configure);
  must_run({CMAKE_COMMAND, "--build", scratch / "build"});
  CHECK_THAT(must_run({scratch / "build/any_condition"}), has("100 waits"));
  if (HOSTPACE_CUDA) CHECK(std::filesystem::exists(scratch / "build/stream"));
}

}  // namespace

TEST_CASE("installed, the library serves a C program with libc alone, and experiments run by name") {
  const Scratch scratch;
  must_run({CMAKE_COMMAND, "--install", built(""), "--prefix", scratch / "prefix"});
  build_example(scratch, {"-DCMAKE_PREFIX_PATH=" + (scratch / "prefix")});
  // Every symbol of the library resolves without the C++ runtime.
  std::filesystem::recursive_directory_iterator installed{scratch / "prefix"};
  const auto archive =
      std::ranges::find(installed, "libhostpace_wait.a", [](const auto& entry) { return entry.path().filename(); });
  must_run({"cc", "-shared", "-Wl,--no-undefined,--whole-archive", archive->path(), "-Wl,--no-whole-archive", "-o",
            scratch / "all.so"});
  CHECK_THAT(must_run({scratch / "prefix/bin/hostpace", "run", "ping-pong", "--dry-run"}), has("cells to run"));
}

TEST_CASE("fetched as a subproject, the library needs none of the command's dependencies") {
  const Scratch scratch;
  build_example(scratch, {"-DHOSTPACE_GIT=unused", "-DFETCHCONTENT_SOURCE_DIR_HOSTPACE=" HOSTPACE_SOURCE_DIR,
                          "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"});
}
