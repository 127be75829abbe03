#include "wait/waiter.hpp"

#include <dlfcn.h>
#include <hostpace/wait.h>
#include <pthread.h>

#include <cstdlib>
#include <memory>

namespace hostpace::wait {
namespace {

constinit thread_local Waiter* this_waiter = nullptr;
pthread_key_t waiter_key;
bool waiter_key_exists = false;

void end_waiter(void* waiter) {
  this_waiter = nullptr;
  std::destroy_at(static_cast<Waiter*>(waiter));
  std::free(waiter);
}

void forget_helper() {
  if (this_waiter != nullptr) this_waiter->nudger.forget();
}

Waiter* make_waiter() {
  stay_loaded();
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    waiter_key_exists =
        pthread_key_create(&waiter_key, end_waiter) == 0 && pthread_atfork(nullptr, nullptr, forget_helper) == 0;
  });
  void* memory = waiter_key_exists ? std::malloc(sizeof(Waiter)) : nullptr;
  if (memory != nullptr && pthread_setspecific(waiter_key, memory) == 0) return new (memory) Waiter;
  std::free(memory);
  return nullptr;
}

}  // namespace

Ongoing::Ongoing(Waiter& waiter, const void* site, Time start)
    : thread(waiter.nudger),
      wait(thread, waiter.learning->sites.history_of(site), waiter.learning->experience, start, hostpace_allowance()) {}

Waiter::~Waiter() {
  in_driver.reset();
  while (first.next != nullptr) std::free(std::exchange(first.next, first.next->next));
}

void Waiter::enter(unsigned situation) {
  end_stage();
  Learning* found = &first;
  while (found != nullptr && found->situation != situation) found = found->next;
  if (void* memory = found == nullptr ? std::malloc(sizeof(Learning)) : nullptr) {
    found = new (memory) Learning;
    found->situation = situation;
    found->next = std::exchange(first.next, found);
  }
  if (found != nullptr) learning = found;
  // The time since its last wait there was not the host's.
  learning->experience.last_site = nullptr;
}

void Waiter::end_stage() {
  if (in_driver) in_driver->wait.finish();
  in_driver.reset();
  stage_is_over = false;
}

Waiter* own_waiter() {
  if (this_waiter == nullptr) this_waiter = make_waiter();
  return this_waiter;
}

void stay_loaded() {
  static constinit std::atomic<bool> asked{false};
  if (Dl_info self{}; !asked.exchange(true) && dladdr(&waiter_key, &self) != 0) {
    // The main program cannot be opened by name, and needs no keeping; the failure must not stay in dlerror.
    if (dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) dlerror();
  }
}

}  // namespace hostpace::wait
