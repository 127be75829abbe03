#define CATCH_CONFIG_RUNNER
#include <cstdlib>

#include "runner/trial.hpp"
#include "tests/support/check.hpp"

int main(int argc, char** argv) {
  hostpace::play_runner_role_if_asked(argc, argv);
  // Property tests are repeatable unless a seed is given.
  setenv("RC_PARAMS", "seed=1", 0);
  return Catch::Session{}.run(argc, argv);
}
