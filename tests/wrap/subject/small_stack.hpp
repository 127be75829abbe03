// A thread with the least stack that libc allows.
#pragma once

#include <alloca.h>
#include <pthread.h>

#include <algorithm>
#include <climits>

namespace subject {

/// The thread does `first`, uses so many bytes of its stack, and does `then` on top of them. False if it could not run.
template <class First, class Then>
bool on_small_stack(std::size_t used, First first, Then then) {
  auto body = [&] {
    first();
    std::fill_n(static_cast<volatile char*>(alloca(used)), used, 1);
    then();
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  const auto start = [](void* own) -> void* { return (*static_cast<decltype(body)*>(own))(), nullptr; };
  pthread_t thread{};
  return pthread_create(&thread, &attributes, start, &body) == 0 && pthread_join(thread, nullptr) == 0;
}

}  // namespace subject
