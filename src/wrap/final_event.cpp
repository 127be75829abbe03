#include "wrap/final_event.hpp"

namespace hostpace::wrap {

FinalEvent::FinalEvent(const Driver& cuda, const Awaited& awaited, unsigned flags) : cuda_(cuda) {
  if (awaited.kind == Counter::event_waits) {
    usable_ = static_cast<CUevent>(awaited.target);
    return;
  }
  CUcontext current = nullptr;
  if (cuda.cuCtxGetCurrent(&current) != CUDA_SUCCESS) return;
  const bool of_context = awaited.kind == Counter::context_waits;
  auto* stream = static_cast<CUstream>(awaited.target);
  CUcontext owner = of_context && awaited.target != nullptr ? static_cast<CUcontext>(awaited.target) : current;
  if (of_context ? cuda.cuCtxRecordEvent == nullptr : cuda.cuStreamGetCtx(stream, &owner) != CUDA_SUCCESS) return;

  // A program may wait for another card's work, and an event belongs to the context that was current.
  if (owner != current && cuda.cuCtxSetCurrent(owner) != CUDA_SUCCESS) return;
  if (cuda.cuEventCreate(&made_, flags | CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS &&
      (of_context ? cuda.cuCtxRecordEvent(owner, made_) : cuda.cuEventRecord(made_, stream)) == CUDA_SUCCESS) {
    usable_ = made_;
  }
  if (owner != current) cuda.cuCtxSetCurrent(current);
}

FinalEvent::~FinalEvent() {
  if (made_ != nullptr) cuda_.cuEventDestroy(made_);
}

}  // namespace hostpace::wrap
