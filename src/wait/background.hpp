// A thread of this library's own.
#pragma once

#include <pthread.h>

#include <csignal>
#include <optional>

namespace hostpace::wait {

/// Unset if no thread could be made. It blocks every signal, whatever the program's default attributes say.
inline std::optional<pthread_t> start_background_thread(void* (*function)(void*), void* argument, int detach_state) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return std::nullopt;
  pthread_attr_setdetachstate(&attributes, detach_state);
  sigset_t all;
  sigset_t found;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &found);
  pthread_t thread{};
  const bool runs = pthread_create(&thread, &attributes, function, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &found, nullptr);
  pthread_attr_destroy(&attributes);
  return runs ? std::optional{thread} : std::nullopt;
}

}  // namespace hostpace::wait
