// The adaptive wait, for any callable that answers "done yet?". CUDA's waits are in <hostpace/sync.hpp>.
#pragma once

#include <hostpace/wait.h>

#include <exception>

namespace hostpace {

/// Returns once `done()` is true, and passes on what it throws. `site` is as for hostpace_wait_until.
template <class Done>
[[gnu::always_inline]] inline void wait_until(Done&& done, const void* site = nullptr) {
#ifdef __cpp_exceptions
  // The library is built without exceptions, so one must not unwind through it.
  std::exception_ptr thrown;
  auto ask = [&]() -> bool {
    try {
      return static_cast<bool>(done());
    } catch (...) {
      thrown = std::current_exception();
      return true;
    }
  };
#else
  auto ask = [&]() -> bool { return static_cast<bool>(done()); };
#endif
  using Ask = decltype(ask);
  hostpace_wait_until([](void* context) -> int { return (*static_cast<Ask*>(context))() ? 1 : 0; }, &ask, site);
#ifdef __cpp_exceptions
  if (thrown) std::rethrow_exception(thrown);
#endif
}

/// Sets the share of throughput that waits may give up to save CPU. False when it is not between 0 and 0.5.
inline bool set_allowance(double share) { return hostpace_set_allowance(share) == 0; }

}  // namespace hostpace
