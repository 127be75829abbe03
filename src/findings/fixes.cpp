// Fixes in a program's own source or command line. Those that ask for CPUs are in cpu_fixes.cpp.
#include "findings/fixes.hpp"

#include <fmt/format.h>

#include "input/ranges.hpp"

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

Fix in_language(Language language, const std::map<Language, std::string>& lines) {
  return {.lines = value_in(lines, language)};
}

// JAX chooses its own buffers and streams, which leaves a program only the moment of the copy.
constexpr const char* jax_upload_ahead =
    "following = jax.device_put(next(batches))  # before this step is called\n"
    "state = step(state, batch); batch = following";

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
  return in_language(language, {{Language::cuda, "cudaMallocHost(&buffer, bytes);  // in place of malloc or new"},
                                {Language::pytorch,
                                 "batch = batch.pin_memory()  # or give the DataLoader pin_memory=True\n"
                                 "batch = batch.to(\"cuda\", non_blocking=True)"},
                                {Language::cupy,
                                 "batch = cupyx.empty_pinned(SHAPE, DTYPE)  # once, in place of numpy.empty\n"
                                 "on_gpu.set(batch)  # and on_gpu.get(out=batch) for the way back"},
                                {Language::jax, jax_upload_ahead}});
}

Fix overlap_copies_fix(Language language) {
  return in_language(
      language, {{Language::cuda,
                  "cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, copy_stream);  // the next step's, beside this "
                  "kernel\n"
                  "cudaEventRecord(copied, copy_stream); cudaStreamWaitEvent(stream, copied);  // before it is used"},
                 {Language::pytorch,
                  "copier = torch.cuda.Stream()  # once\n"
                  "with torch.cuda.stream(copier):\n"
                  "    batch = batch.to(\"cuda\", non_blocking=True)\n"
                  "torch.cuda.current_stream().wait_stream(copier)\n"
                  "batch.record_stream(torch.cuda.current_stream())"},
                 {Language::cupy,
                  "copier = cupy.cuda.Stream(non_blocking=True)  # once\n"
                  "following.set(batch, stream=copier)  # the next step's, into a second array\n"
                  "cupy.cuda.get_current_stream().wait_event(copier.record())  # before it is used"},
                 {Language::jax, jax_upload_ahead}});
}

Fix graph_fix(Language language) {
  return in_language(
      language, {{Language::cuda,
                  "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); launch_all(stream);  // once\n"
                  "cudaStreamEndCapture(stream, &graph); cudaGraphInstantiateWithFlags(&step, graph, 0);\n"
                  "cudaGraphLaunch(step, stream);  // each step"},
                 {Language::pytorch, "model = torch.compile(model, mode=\"reduce-overhead\")"},
                 {Language::cupy,
                  "with cupy.cuda.Stream() as stream:  # once; the step must work in place, and read nothing back\n"
                  "    stream.begin_capture(); step(); graph = stream.end_capture()\n"
                  "graph.launch(stream)  # each step"},
                 {Language::jax, "step = jax.jit(step)  # the whole step, with jax.lax.scan for the loops in it"}});
}

Fix overlap_host_work_fix(Language language) {
  if (language == Language::cuda)
    return {.lines =
                "launch(stream); prepare_next_step(); cudaStreamSynchronize(stream);  // work while the kernel runs"};
  return {.lines = "result = step(batch); batch = prepare_next_batch(); use(result)  # read the result last"};
}

Fix batch_launches_fix(Language language) {
  if (language == Language::cuda) return {.lines = "for (int i = 0; i < 16; ++i) launch(stream);  // then wait once"};
  return {.lines = "results = [step() for _ in range(16)]  # keep them on the GPU, and read them afterwards"};
}

}  // namespace hostpace
