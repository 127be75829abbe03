// Workers and busy threads on one simulated core. The adaptive wait there is the library's own code.
#pragma once

#include "bench/ratios.hpp"

namespace hostpace::bench {

/// What a step holds besides the thread's work and its wait. In a `backward` step, a second thread does half of the
/// work. A `reading` step sleeps for half as long as it works. In a `downloading` step an empty wait follows, as it
/// does PyTorch's `.item()`. An `all_reduce` begins when the last worker has launched. At a `barrier`, each sleeps
/// after its wait until all have come.
HOSTPACE_NAMED_ENUM(StepShape, plain, backward, reading, downloading, all_reduce, barrier)

/// Threads count each other. Processes of one `wrap` command do so less exactly, and separate commands not at all.
HOSTPACE_NAMED_ENUM(Kinship, threads, processes, commands)

/// Of the config, only `gpus`, `load`, `wait`, `kernel`, `host_work` and `jitter` count.
Pace pace_on_simulated_core(const Config& config, StepShape shape, Kinship kinship, Duration length, unsigned seed);

}  // namespace hostpace::bench
