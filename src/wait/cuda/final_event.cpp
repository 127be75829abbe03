#include "wait/cuda/final_event.hpp"

namespace hostpace::wait {

template <class Record>
void FinalEvent::make(CUcontext owner, unsigned flags, Record record) {
  CUcontext current = nullptr;
  if (cuda_.cuCtxGetCurrent(&current) != CUDA_SUCCESS) return;
  // A program may wait for another card's work, and an event belongs to the context that was current.
  const bool foreign = owner != nullptr && owner != current;
  if (foreign ? cuda_.cuCtxSetCurrent(owner) != CUDA_SUCCESS : current == nullptr) return;
  recorded_ = cuda_.cuEventCreate(&event_, flags | CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS &&
              record(foreign ? owner : current) == CUDA_SUCCESS;
  if (foreign) cuda_.cuCtxSetCurrent(current);
}

FinalEvent::FinalEvent(const EventDriver& cuda, CUstream stream, unsigned flags) : cuda_(cuda) {
  CUcontext owner = nullptr;
  if (cuda.cuStreamGetCtx(stream, &owner) != CUDA_SUCCESS) return;
  make(owner, flags, [&](CUcontext) { return cuda.cuEventRecord(event_, stream); });
}

FinalEvent::FinalEvent(const EventDriver& cuda, CUcontext context, unsigned flags) : cuda_(cuda) {
  if (cuda.cuCtxRecordEvent == nullptr) return;
  make(context, flags, [&](CUcontext owner) { return cuda.cuCtxRecordEvent(owner, event_); });
}

FinalEvent::~FinalEvent() {
  if (event_ != nullptr) cuda_.cuEventDestroy(event_);
}

}  // namespace hostpace::wait
