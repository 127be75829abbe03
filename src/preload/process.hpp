// This process's settings, and its part in the tally.
#pragma once

#include "preload/environment.hpp"
#include "preload/tally.hpp"

namespace hostpace::preload {

struct Process {
  Mode mode = WaitMode::adaptive;  ///< At the start.
  bool pin = false;
  Tally* tally = nullptr;  ///< Null without a launcher.
};

/// Read once, as the library loads, so a program that clears its environment keeps the choice.
const Process& process();

/// A launcher's memory file of this name and size, or -1.
int open_launcher_file(const char* path, const char* name, std::size_t size);

/// A launcher may change it while the program runs.
Mode current_mode();

/// The calling thread's sheet; null without a launcher.
Sheet* own_sheet();
void count(Counter counter, std::int64_t amount = 1);

}  // namespace hostpace::preload
