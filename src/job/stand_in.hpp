// Running a command so that whoever started this process can treat it as the command.
#pragma once

#include "system/child.hpp"

namespace hostpace {

/// Runs it to its end, in this process group, and passes on the signals that are sent to this process alone.
/// Standard input and output become the command's alone, as do other inherited pipes and sockets unless they are
/// kept. Throws a std::system_error if it cannot be started.
Ending stand_in_for(Launch launch, bool keeps_extra_descriptors);

/// Dies of the signal that killed the command, if one did. Otherwise returns its exit status.
int end_like(const Ending& ending);

}  // namespace hostpace
