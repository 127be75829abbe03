// An event that is done when all that a wait is for is done, and no later. A look at the stream itself would also wait
// for what other threads queue meanwhile, and so perhaps for ever.
#pragma once

#include <cstddef>

#include "wrap/driver.hpp"
#include "wrap/tally.hpp"

namespace hostpace::wrap {

struct Awaited {
  Counter kind;
  void* target;           ///< The stream, event or context, as `kind` says.
  std::size_t bytes = 0;  ///< Of a copy.
};

class FinalEvent {
 public:
  /// For an event's wait it is that event. Otherwise it is made with these flags, and recorded.
  FinalEvent(const Driver& cuda, const Awaited& awaited, unsigned flags);
  FinalEvent(const FinalEvent&) = delete;
  FinalEvent& operator=(const FinalEvent&) = delete;
  ~FinalEvent();

  /// Null if the driver refused.
  [[nodiscard]] CUevent get() const { return usable_; }

 private:
  const Driver& cuda_;
  CUevent made_ = nullptr;
  CUevent usable_ = nullptr;
};

}  // namespace hostpace::wrap
