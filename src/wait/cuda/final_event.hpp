// An event that is done when the work queued so far is done, and no later. A look at the stream itself would also wait
// for what other threads queue meanwhile, and so perhaps for ever.
#pragma once

#include "wait/cuda/driver.hpp"

namespace hostpace::wait {

class FinalEvent {
 public:
  FinalEvent(const EventDriver& cuda, CUstream stream, unsigned flags = CU_EVENT_DEFAULT);
  /// For every stream of a context; null is the current one.
  FinalEvent(const EventDriver& cuda, CUcontext context, unsigned flags = CU_EVENT_DEFAULT);
  FinalEvent(const FinalEvent&) = delete;
  FinalEvent& operator=(const FinalEvent&) = delete;
  ~FinalEvent();

  /// Null if the driver refused.
  [[nodiscard]] CUevent get() const { return recorded_ ? event_ : nullptr; }

 private:
  template <class Record>
  void make(CUcontext owner, unsigned flags, Record record);

  const EventDriver& cuda_;
  CUevent event_ = nullptr;
  bool recorded_ = false;
};

}  // namespace hostpace::wait
