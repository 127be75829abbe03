// Fixes in a program's own source or command line. Those that ask for CPUs are in cpu_fixes.cpp.
#include "findings/fixes.hpp"

#include <fmt/format.h>

namespace hostpace {
namespace {

std::string code_for(WaitMode wait) {
  const auto flag = [](std::string_view name) {
    return fmt::format("cudaSetDeviceFlags(cudaDeviceSchedule{});  // after cudaSetDevice, for each GPU", name);
  };
  switch (wait) {
    case WaitMode::spin:
      return flag("Spin");
    case WaitMode::yield:
      return flag("Yield");
    case WaitMode::blocking:
      return flag("BlockingSync");
    case WaitMode::blocking_event:
      return "cudaEventCreateWithFlags(&done, cudaEventBlockingSync | cudaEventDisableTiming);  // once\n"
             "cudaEventRecord(done, stream); cudaEventSynchronize(done);  // in place of cudaStreamSynchronize";
    case WaitMode::adaptive:
      return "#include <hostpace/sync.hpp>  // and link hostpace::wait\n"
             "hostpace::stream_synchronize(stream);  // in place of cudaStreamSynchronize";
    case WaitMode::automatic:
    case WaitMode::spin_yield_block:
    case WaitMode::shortest_of_20:
    case WaitMode::sleep_poll:
      break;
  }
  return "";
}

}  // namespace

Finding with_fix(Finding finding, const Fix& fix) {
  if (!fix.note.empty()) finding.text += " " + fix.note;
  finding.fix = fix.lines;
  return finding;
}

std::string fix_for(WaitMode wait) {
  return code_for(wait).empty() ? "" : fmt::format("hostpace wrap --wait {} -- {}", name_of(wait), any_command);
}

void add_source_fix(std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    for (const WaitTraits& wait : all_waits) {
      if (finding.fix.empty() || finding.fix != fix_for(wait.mode)) continue;
      findings.push_back({.kind = "in-source",
                          .text = fmt::format("A program of your own can have the {} wait without wrap.", wait.name),
                          .fix = code_for(wait.mode),
                          .source = finding.source,
                          .weight = Weight::detail});
      return;
    }
  }
}

Fix thread_pool_fix(int threads) {
  // MKL and OpenBLAS read this variable too, unless their own is set.
  return {.lines = fmt::format("OMP_NUM_THREADS={} {}", std::max(threads, 1), any_command)};
}

Fix loaders_fix(int loaders) {
  return {.lines = fmt::format("loader = DataLoader(DATASET, BATCH_SIZE, num_workers={}, persistent_workers=True)",
                               std::max(loaders, 1))};
}

Fix pinned_memory_fix(Language language) {
  if (language == Language::cuda) return {.lines = "cudaMallocHost(&buffer, bytes);  // in place of malloc or new"};
  return {.lines =
              "batch = batch.pin_memory()  # or give the DataLoader pin_memory=True\n"
              "batch = batch.to(\"cuda\", non_blocking=True)"};
}

Fix overlap_copies_fix(Language language) {
  if (language == Language::cuda) {
    return {.lines =
                "cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, copy_stream);  // the next step's, beside this "
                "kernel\n"
                "cudaEventRecord(copied, copy_stream); cudaStreamWaitEvent(stream, copied);  // before it is used"};
  }
  return {.lines =
              "copier = torch.cuda.Stream()  # once\n"
              "with torch.cuda.stream(copier):\n"
              "    batch = batch.to(\"cuda\", non_blocking=True)\n"
              "torch.cuda.current_stream().wait_stream(copier)\n"
              "batch.record_stream(torch.cuda.current_stream())"};
}

Fix graph_fix(Language language) {
  if (language == Language::pytorch) return {.lines = "model = torch.compile(model, mode=\"reduce-overhead\")"};
  return {.lines =
              "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); launch_all(stream);  // once\n"
              "cudaStreamEndCapture(stream, &graph); cudaGraphInstantiateWithFlags(&step, graph, 0);\n"
              "cudaGraphLaunch(step, stream);  // each step"};
}

Fix overlap_host_work_fix() {
  return {.lines =
              "launch(stream); prepare_next_step(); cudaStreamSynchronize(stream);  // work while the kernel runs"};
}

Fix batch_launches_fix() { return {.lines = "for (int i = 0; i < 16; ++i) launch(stream);  // then wait once"}; }

}  // namespace hostpace
