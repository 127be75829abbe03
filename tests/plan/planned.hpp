// What `hostpace plan` answers.
#pragma once

#include "results/result_file.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

namespace hostpace::test {

inline Result planned(const std::string& arguments) {
  const Outcome outcome = run_hostpace("plan --json - " + arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return parse_result(outcome.out, "plan");
}

inline std::string printed(const std::string& arguments) { return run_hostpace("plan " + arguments).out; }

inline std::string finding_of(const Result& result, const std::string& kind) {
  const auto found = std::ranges::find(result.findings, kind, &Finding::kind);
  return found != result.findings.end() ? found->text : "(no such finding)";
}

}  // namespace hostpace::test
