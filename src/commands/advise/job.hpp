// `hostpace advise -- COMMAND`: which trials are worth making on a job, and the answer.
#pragma once

#include "commands/try/session.hpp"
#include "output/answer.hpp"

namespace hostpace {

/// Measures, gives the answer to `write`, and sees the job out. Returns the status to exit with.
int advise_on_job(const JobStart& start, bool stop, const Settings& settings, bool saves_step,
                  const std::function<void(Answer)>& write);

}  // namespace hostpace
