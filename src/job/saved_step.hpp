// A job's step, as an experiment file that `run` and `plan` can read.
#pragma once

#include "job/profile.hpp"

namespace hostpace {

/// The mean step of one GPU. The CPU, whose speed is zero if unknown, is left for the caller to name.
Config step_of(const JobProfile& profile, double cpu_speed = 0);

/// With this machine's CPU, and its measured speed. `program` is a name, and never a whole command line.
std::string saved_step_text(const JobProfile& profile, const Host& host, const std::string& program);

}  // namespace hostpace
