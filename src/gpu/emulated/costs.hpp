// What the emulated driver and card take over each call. Measured on an H200 with driver 580, in a virtual machine.
#pragma once

#include "input/units.hpp"

namespace hostpace::emulated {

// CPU time in the calling thread.
inline constexpr Duration launch_cpu = 3500ns;
inline constexpr Duration graph_launch_cpu = 3500ns;
inline constexpr Duration copy_cpu = 3000ns;
inline constexpr Duration query_cpu = 1200ns;
inline constexpr Duration mark_cpu = 2500ns;
inline constexpr Duration synchronize_cpu = 1500ns;
inline constexpr Duration blocking_cpu = 3000ns;

// CPU time in the driver's own thread, which takes the card's interrupt and wakes a blocked waiter.
inline constexpr Duration interrupt_cpu = 3000ns;

// On the card.
inline constexpr Duration start_latency = 4500ns;
inline constexpr Duration kernel_gap = 1500ns;
inline constexpr Duration graph_kernel_gap = 1000ns;
inline constexpr Duration copy_latency = 3000ns;
/// From the end of a stream's work until the host can know.
inline constexpr Duration completion_latency = 2000ns;
inline constexpr Duration mark_latency = 2000ns;
inline constexpr Duration interrupt_latency = 15000ns;

/// The driver moves pageable memory through pinned buffers of this size.
inline constexpr Bytes staging_size{1 << 20};

}  // namespace hostpace::emulated
