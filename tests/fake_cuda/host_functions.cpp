// Host functions and writes of a word. A stream here is only a deadline, so the caller waits for it and then does the
// deed itself.
#include "tests/fake_cuda/cards.hpp"

namespace {

// On a real card, a thread that has seen such a mark may still find the stream not ready. The length is not measured:
// it is enough for the thread's next call to come first.
constexpr std::chrono::microseconds busy_after_mark{20};

template <class Deed>
CUresult leave_mark(CUstream given, const Deed& deed) {
  return fake::on_stream(given, [&](CUstream stream) {
    const CUresult result = fake::wait(stream->context, fake::end_of(stream), CU_CTX_SCHED_SPIN);
    deed();
    fake::enqueue(stream, busy_after_mark, fake::Work::mark);
    return result;
  });
}

}  // namespace

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return leave_mark(stream, [&] { function(data); });
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned /*flags*/) {
  return leave_mark(stream, [&] { std::atomic_ref{*reinterpret_cast<cuuint32_t*>(word)} = value; });
}
