#include "gpu/cuda/lane.hpp"

#include <fmt/format.h>
#include <hostpace/driver.h>

#include <algorithm>
#include <utility>

#include "gpu/burn.hpp"
#include "gpu/costs.hpp"
#include "system/descriptor.hpp"

namespace hostpace::cuda {
namespace {

// A copy is timed this often, and the fastest taken, as the first touches new memory.
constexpr int copy_timings = 4;

// What any copy and the wait for it take, whatever the link.
constexpr Duration copy_overhead = 10us;

// A real copy this much slower than the link asked for cannot pass for it.
constexpr double imitation_tolerance = 1.15;
constexpr Duration imitation_slack = 20us;

/// Whether the cell asks how quick the host's memory is, so that its copies must really read it.
bool tests_memory(const Config& config) {
  return config.pin == Pin::near || config.pin == Pin::far || config.load_kind == LoadKind::memory ||
         !config.load_command.empty();
}

}  // namespace

std::size_t streams_per_lane(const Config& config) {
  return 1 + (config.overlap ? 1 : 0) + (steps_ahead(config) > 0 ? 1 : 0);
}

CudaLane::CudaLane(const TimedCard& card, std::size_t first_stream, Device& next, const Config& config,
                   std::uint64_t seed)
    : card_(card),
      device_(card.device()),
      next_(next),
      stream_(card.stream(first_stream)),
      copies_(config.overlap ? card.stream(first_stream + 1) : stream_),
      awaited_(steps_ahead(config) > 0 ? card.stream(first_stream + streams_per_lane(config) - 1) : stream_),
      config_(config),
      shape_(timed_shape(config, seed)),
      ring_(ring_copies(config)) {
  device_.bind();
  state_ = device_.allocate({sizeof(TimedState)});
  const TimedState zero{};
  HOSTPACE_CUDA_CALL(device_, cuMemcpyHtoDAsync, state_.get(), &zero, sizeof zero, stream_);
  blocking_event_ = device_.new_event(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
  if (config.overlap) copies_done_ = device_.new_event(CU_EVENT_DISABLE_TIMING);
  if (config.threads > 1)
    own_work_done_ =
        device_.new_event(CU_EVENT_DISABLE_TIMING | (traits_of(config.wait).blocks ? CU_EVENT_BLOCKING_SYNC : 0));
  while (std::ssize(steps_done_) < steps_ahead(config))
    steps_done_.push_back(device_.new_event(CU_EVENT_DISABLE_TIMING));
  drain();
  if (config.work != Work::timed) work_.emplace(device_, stream_, config.work, config.kernel);
  if (config.has_copies()) prepare_copies();
  if (config.has_exchanges()) prepare_exchange();
  for (const Operation& operation : operations_of(config)) {
    if (!config.graphs || operation.kernels == 0 || graphs_.contains({operation.kernels, true})) continue;
    for (const bool counts : {false, true}) graphs_[{operation.kernels, counts}] = capture(operation.kernels, counts);
  }
}

CudaLane::~CudaLane() {
  try {
    drain();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the step that met this error has reported it.
  }
}

void CudaLane::drain() const {
  bind();
  if (copies_ != stream_) HOSTPACE_CUDA_CALL(device_, cuStreamSynchronize, copies_);
  HOSTPACE_CUDA_CALL(device_, cuStreamSynchronize, stream_);
}

void CudaLane::prepare_copies() {
  const Bytes size = std::max(config_.upload, config_.download);
  on_card_ = device_.allocate(size);
  if (config_.host_memory == HostMemory::pinned) {
    pinned_ = device_.allocate_pinned(size);
    host_ = {static_cast<std::byte*>(pinned_.get()), size.count};
  } else {
    pageable_.resize(size.count);
    host_ = pageable_;
  }
  std::ranges::fill(host_, std::byte{1});
  if (config_.has_timed_staging() && !tests_memory(config_))
    zeros_ = map_memory<const std::byte>(size.count, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS);
  // Pageable copies may be slower than any link.
  const bool pinned = config_.host_memory == HostMemory::pinned;
  if (config_.upload > Bytes{}) copy_time_ += calibrate(&CudaLane::upload, config_.upload, upload_hold_, pinned);
  if (config_.download > Bytes{})
    copy_time_ += calibrate(&CudaLane::download, config_.download, download_hold_, pinned);
}

void CudaLane::prepare_exchange() {
  next_.bind();
  on_next_ = next_.allocate(ring_.each);
  device_.bind();
  sent_ = device_.allocate(ring_.each);
  int peers = 0;
  if (&next_ != &device_) HOSTPACE_CUDA_CALL(device_, cuDeviceCanAccessPeer, &peers, device_.handle(), next_.handle());
  if (peers != 0) {
    const CUresult enabled = api().cuCtxEnablePeerAccess(next_.context(), 0);
    if (enabled != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) device_.check(enabled, "cuCtxEnablePeerAccess");
  }
  exchange_path_ = &next_ == &device_ ? "same-card" : peers != 0 ? "peer" : "host";
  calibrate(&CudaLane::exchange, ring_.total(), exchange_hold_, false);
}

Seconds CudaLane::calibrate(void (CudaLane::*copy)(), Bytes size, Duration& hold, bool must_keep_up) {
  Seconds real = Seconds::max();
  for (int timing = 0; timing < copy_timings; ++timing) {
    const auto start = Clock::now();
    (this->*copy)();
    // Polled, so that the cell's wait mode adds nothing to the timing.
    CUresult progress = CUDA_ERROR_NOT_READY;
    while (progress == CUDA_ERROR_NOT_READY) progress = api().cuStreamQuery(copies_);
    device_.check(progress, "cuStreamQuery");
    real = std::min<Seconds>(real, Clock::now() - start);
  }
  const Seconds wanted = config_.link ? hostpace::copy_time(*config_.link, size) + Seconds{copy_overhead} : real;
  if (must_keep_up && real > wanted * imitation_tolerance + imitation_slack) {
    throw std::runtime_error(fmt::format("{} cannot imitate {}: it copies {} in {}, and that link would take {}",
                                         device_.card().name, to_text(*config_.link), to_text(size), rounded(real),
                                         rounded(wanted)));
  }
  hold = std::chrono::round<Duration>(std::max(wanted - real, Seconds{}));
  return std::max(real, wanted);
}

Owned<CUgraphExec> CudaLane::capture(int kernels, bool counts) {
  CUgraph graph = nullptr;
  HOSTPACE_CUDA_CALL(device_, cuStreamBeginCapture, stream_, CU_STREAM_CAPTURE_MODE_RELAXED);
  for (int kernel = 0; kernel < kernels; ++kernel) launch_kernel(counts);
  HOSTPACE_CUDA_CALL(device_, cuStreamEndCapture, stream_, &graph);
  const Owned<CUgraph> owned{graph, api().cuGraphDestroy};
  CUgraphExec executable = nullptr;
  HOSTPACE_CUDA_CALL(device_, cuGraphInstantiateWithFlags, &executable, graph, 0);
  return {executable, api().cuGraphExecDestroy};
}

void CudaLane::upload() {
  bind();
  has_queued_ |= !config_.overlap;
  HOSTPACE_CUDA_CALL(device_, cuMemcpyHtoDAsync, on_card_.get(), zeros_ ? zeros_.get() : host_.data(),
                     config_.upload.count, copies_);
  if (upload_hold_ == Duration{}) return;
  if (pageable_.empty() || config_.upload <= CudaCosts::staging_buffer) return card_.launch_hold(copies_, upload_hold_);
  // The driver polls until the link has emptied its buffers, so no launch can overlap such a copy.
  for (const auto end = Clock::now() + upload_hold_; Clock::now() < end && !card_.is_cancelled();) {
  }
}

void CudaLane::launch_kernel(bool counts) {
  if (!work_) return card_.launch_timed(stream_, shape_, state_.get(), counts);
  work_->launch(Duration{timed_length_ns(shape_, work_launches_++)},
                counts ? std::optional{state_.get()} : std::nullopt);
}

void CudaLane::launch(int kernels, bool counts) {
  bind();
  has_queued_ = true;
  if (!config_.graphs) return launch_kernel(counts);
  HOSTPACE_CUDA_CALL(device_, cuGraphLaunch, graphs_.at({kernels, counts}).get(), stream_);
}

void CudaLane::exchange() {
  bind();
  for (int copy = 0; copy < ring_.copies; ++copy) {
    HOSTPACE_CUDA_CALL(device_, cuMemcpyPeerAsync, on_next_.get(), next_.context(), sent_.get(), device_.context(),
                       ring_.each.count, copies_);
  }
  if (exchange_hold_ > Duration{}) card_.launch_hold(copies_, exchange_hold_);
}

void CudaLane::download() {
  bind();
  has_queued_ |= !config_.overlap;
  if (download_hold_ > Duration{}) card_.launch_hold(copies_, download_hold_);
  HOSTPACE_CUDA_CALL(device_, cuMemcpyDtoHAsync, host_.data(), on_card_.get(), config_.download.count, copies_);
}

void CudaLane::join() {
  bind();
  has_queued_ = true;
  HOSTPACE_CUDA_CALL(device_, cuEventRecord, copies_done_.get(), copies_);
  HOSTPACE_CUDA_CALL(device_, cuStreamWaitEvent, stream_, copies_done_.get(), 0);
}

void CudaLane::seal() {
  // A thread that has queued nothing on the shared stream does not wait for the others' kernels.
  if (config_.threads > 1 && std::exchange(has_queued_, false))
    HOSTPACE_CUDA_CALL(device_, cuEventRecord, own_work_done_.get(), stream_);
  if (steps_done_.empty()) return;
  bind();
  CUevent oldest = steps_done_[steps_sealed_++ % steps_done_.size()].get();
  HOSTPACE_CUDA_CALL(device_, cuStreamWaitEvent, awaited_, oldest, 0);
  HOSTPACE_CUDA_CALL(device_, cuEventRecord, oldest, stream_);
}

void CudaLane::synchronize() {
  bind();
  if (config_.threads > 1) return HOSTPACE_CUDA_CALL(device_, cuEventSynchronize, own_work_done_.get());
  HOSTPACE_CUDA_CALL(device_, cuStreamSynchronize, awaited_);
}

void CudaLane::synchronize_blocking_event() {
  if (config_.threads > 1) return synchronize();
  bind();
  HOSTPACE_CUDA_CALL(device_, cuEventRecord, blocking_event_.get(), awaited_);
  HOSTPACE_CUDA_CALL(device_, cuEventSynchronize, blocking_event_.get());
}

void CudaLane::wait_adaptively(const void* site) {
  bind();
  const int done =
      config_.threads > 1 ? hostpace_await_event(own_work_done_.get(), site) : hostpace_await_stream(awaited_, site);
  if (done == 0) synchronize();
}

bool CudaLane::finished() {
  bind();
  const CUresult result = api().cuStreamQuery(awaited_);
  if (result != CUDA_ERROR_NOT_READY) device_.check(result, "cuStreamQuery");
  return result == CUDA_SUCCESS;
}

Duration CudaLane::busy_time() {
  bind();
  TimedState state{};
  HOSTPACE_CUDA_CALL(device_, cuMemcpyDtoHAsync, &state, state_.get(), sizeof state, stream_);
  drain();
  return Duration{state.busy_ns};
}

DeviceFlag CudaLane::device_flag() const {
  bind();
  return card_.flag();
}

}  // namespace hostpace::cuda
