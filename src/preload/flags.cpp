#include "preload/flags.hpp"

#include <pthread.h>

#include <algorithm>
#include <optional>
#include <span>

#include "preload/driver.hpp"
#include "preload/process.hpp"
#include "wait/in_driver.hpp"

namespace hostpace::preload {
namespace {

constexpr unsigned schedule_mask = CU_CTX_SCHED_MASK;
constexpr unsigned not_given = ~0U;

// A wait with nothing to wait for looks silent too if its thread loses the core. That is rare among such waits, so this
// many quick ones make up for a silent one.
constexpr int weight_of_silent_wait = 32;
constexpr int most_silence = 3 * weight_of_silent_wait;
constinit std::atomic<int> silence{0};

/// The scheduling flag of one context.
struct Schedule {
  std::atomic<CUcontext> context{nullptr};  ///< Unset for a primary one.
  std::atomic<unsigned> given{not_given};   ///< What the driver was left with.
  std::atomic<unsigned> own{0};             ///< What the program set.
  std::atomic<unsigned> own_of_device{0};   ///< A device reports its own flags, which cuCtxSetFlags leaves alone.
};

constinit std::array<Schedule, 64> primary_schedules;
/// For the newest of the contexts that the program made.
constinit std::array<Schedule, 256> made_schedules;
constinit std::atomic<std::size_t> contexts_made{0};
pthread_mutex_t schedules_mutex = PTHREAD_MUTEX_INITIALIZER;

bool adaptive_wait_works() { return wait::catch_driver_yields() && (silence < most_silence || wait::driver_yields()); }

std::optional<unsigned> chosen_schedule() {
  const Mode mode = current_mode();
  if (mode == WaitMode::adaptive && adaptive_wait_works()) return CU_CTX_SCHED_YIELD;
  if (mode == WaitMode::adaptive || mode == off) return std::nullopt;
  // In the order of DeviceFlag.
  constexpr std::array<unsigned, 4> bits{CU_CTX_SCHED_AUTO, CU_CTX_SCHED_SPIN, CU_CTX_SCHED_YIELD,
                                         CU_CTX_SCHED_BLOCKING_SYNC};
  const WaitTraits& wait = traits_of(*mode);
  return bits[static_cast<std::size_t>(wait.blocks ? DeviceFlag::blocking : wait.flag)];
}

/// Also tells the wait what the driver's yields will mean from now on.
std::optional<unsigned> take_up_choice() {
  const auto chosen = chosen_schedule();
  wait::adapt_every_yield(chosen && current_mode() == WaitMode::adaptive);
  return chosen;
}

Schedule* primary_schedule(CUdevice device) {
  return static_cast<std::size_t>(device) < primary_schedules.size() ? &primary_schedules[device] : nullptr;
}

Schedule* made_schedule(CUcontext context) {
  const std::span used{made_schedules.data(), std::min(contexts_made.load(), made_schedules.size())};
  const auto found = std::ranges::find_if(used, [&](const Schedule& one) { return one.context == context; });
  return found != used.end() ? &*found : nullptr;
}

Schedule* current_schedule(CUdevice& device) {
  CUcontext context = nullptr;
  const Driver* cuda = driver();
  if (cuda == nullptr || cuda->cuCtxGetCurrent(&context) != CUDA_SUCCESS || context == nullptr ||
      cuda->cuCtxGetDevice(&device) != CUDA_SUCCESS) {
    return nullptr;
  }
  Schedule* made = made_schedule(context);
  return made != nullptr ? made : primary_schedule(device);
}

/// Leaves the context with the chosen flag, or without a choice with the program's own. Returns whether it has that.
template <class Get, class Set>
bool hold(Schedule& schedule, std::optional<unsigned> chosen, Get get, Set set) {
  pthread_mutex_lock(&schedules_mutex);
  unsigned flags = 0;
  bool holds = false;
  if (get(flags) == CUDA_SUCCESS) {
    if (const unsigned found = flags & schedule_mask; found != schedule.given)
      schedule.own = schedule.own_of_device = found;
    const unsigned wanted = chosen.value_or(schedule.own);
    // A context reports CU_CTX_MAP_HOST, but may not be given it.
    if ((flags & schedule_mask) != wanted &&
        set((flags & ~(schedule_mask | CU_CTX_MAP_HOST)) | wanted) == CUDA_SUCCESS) {
      get(flags);
    }
    schedule.given = flags & schedule_mask;
    holds = schedule.given == wanted;
  }
  pthread_mutex_unlock(&schedules_mutex);
  return holds;
}

void show(unsigned& flags, const Schedule* schedule, std::atomic<unsigned> Schedule::* own) {
  if (schedule != nullptr && (flags & schedule_mask) == schedule->given)
    flags = (flags & ~schedule_mask) | schedule->*own;
}

}  // namespace

SettingFlags::SettingFlags(const CUresult& result, unsigned& flags) : result_(result), own_(flags & schedule_mask) {
  // Two waits at once are an error, which the program must still get.
  given_ = (own_ & (own_ - 1)) != 0 ? own_ : take_up_choice().value_or(own_);
  if (own_ != CU_CTX_SCHED_AUTO && own_ != given_) count(Counter::overridden_flags);
  flags = flags - own_ + given_;
}

SettingFlags::SettingFlags(const CUresult& result, unsigned& flags, const CUcontext* made)
    : SettingFlags(result, flags) {
  made_ = made;
}

SettingFlags::SettingFlags(const CUresult& result, unsigned& flags, CUdevice device) : SettingFlags(result, flags) {
  device_ = device;
}

SettingFlags::~SettingFlags() {
  if (result_ != CUDA_SUCCESS) return;
  Schedule* schedule = nullptr;
  if (made_ != nullptr) {
    // A destroyed context's handle may come back.
    schedule = made_schedule(*made_);
    if (schedule == nullptr) schedule = &made_schedules[contexts_made++ % made_schedules.size()];
    schedule->context = *made_;
  } else {
    CUdevice current = 0;
    schedule = device_ >= 0 ? primary_schedule(device_) : current_schedule(current);
  }
  if (schedule == nullptr) return;
  schedule->given = given_;
  schedule->own = own_;
  if (device_ >= 0) schedule->own_of_device = own_;
}

void show_own_flags(unsigned& of_current_context) {
  CUdevice device = 0;
  show(of_current_context, current_schedule(device), &Schedule::own);
}

void show_own_flags(unsigned& of_primary_context, CUdevice device) {
  show(of_primary_context, primary_schedule(device), &Schedule::own_of_device);
}

unsigned event_flags(unsigned asked) {
  const auto chosen = chosen_schedule();
  if (!chosen) return asked;
  // An event's wait blocks by its own flag alone, and otherwise polls as its context's flag says.
  if (chosen == CU_CTX_SCHED_BLOCKING_SYNC) return asked | CU_EVENT_BLOCKING_SYNC;
  if ((asked & CU_EVENT_BLOCKING_SYNC) != 0) count(Counter::overridden_flags);
  return asked & ~unsigned{CU_EVENT_BLOCKING_SYNC};
}

void set_primary_flags(CUdevice device) {
  const Driver* cuda = driver();
  Schedule* schedule = primary_schedule(device);
  int active = 0;
  unsigned found = 0;
  const auto get = [&](unsigned& flags) { return cuda->cuDevicePrimaryCtxGetState(device, &flags, &active); };
  if (cuda == nullptr || schedule == nullptr || get(found) != CUDA_SUCCESS) return;
  // An open context may have flags that its device does not report, and which setting the device's would clear.
  if (active != 0 && schedule->given != not_given) return;
  hold(*schedule, take_up_choice(), get,
       [&](unsigned flags) { return cuda->cuDevicePrimaryCtxSetFlags(device, flags); });
}

bool flags_hold() {
  const Driver* cuda = driver();
  const auto chosen = take_up_choice();
  const bool possible = chosen || current_mode() == off;
  unsigned found = 0;
  const auto get = [&](unsigned& flags) { return cuda->cuCtxGetFlags(&flags); };
  if (cuda == nullptr || get(found) != CUDA_SUCCESS || (found & schedule_mask) == chosen) return possible;

  CUdevice device = 0;
  Schedule* schedule = current_schedule(device);
  if (schedule == nullptr) return false;
  if (!chosen && (schedule->given == not_given || schedule->given == schedule->own)) return possible;
  // cuCtxSetFlags waits behind other threads' calls, so it is kept for contexts that have no other way.
  const auto set = [&](unsigned flags) {
    if (schedule->context == nullptr) return cuda->cuDevicePrimaryCtxSetFlags(device, flags);
    return cuda->cuCtxSetFlags != nullptr ? cuda->cuCtxSetFlags(flags) : CUDA_ERROR_NOT_SUPPORTED;
  };
  return hold(*schedule, chosen, get, set) && possible;
}

void note_silent_wait() { silence += weight_of_silent_wait; }

void note_quick_wait() {
  if (int found = silence; found > 0 && found < most_silence) silence.compare_exchange_strong(found, found - 1);
}

}  // namespace hostpace::preload
