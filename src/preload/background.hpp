// A thread of this library's own.
#pragma once

#include <pthread.h>

#include <csignal>

namespace hostpace::preload {

/// False if no thread could be made. The program's signals are not for it.
inline bool run_in_background(void* (*function)(void*)) {
  sigset_t all;
  sigset_t found;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &found);
  pthread_t thread{};
  const bool runs = pthread_create(&thread, nullptr, function, nullptr) == 0;
  if (runs) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &found, nullptr);
  return runs;
}

}  // namespace hostpace::preload
