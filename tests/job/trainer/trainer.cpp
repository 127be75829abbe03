// A job for the fake driver: a launcher, a rank for each card, and loaders for each rank. Its options are
// `NAME=NUMBER`, with times in microseconds. Like the scripts of bench/jobs, its first rank prints its own rate.
#include <cuda.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

extern "C" int ncclAllReduce(const void* from, void* to, std::size_t count, int type, int operation, void* communicator,
                             CUstream stream);
extern "C" int cuptiSubscribe(void** handle, void* function, void* data);

namespace {

std::map<std::string, long> options{
    {"ranks", 1},           {"lockstep", 0},     {"slow_rank_work", 0}, {"loaders", 0},
    {"loader_work", 0},     {"loader_sleep", 0}, {"layers", 4},         {"kernel", 1000},
    {"launch_work", 0},     {"upload", 0},       {"all_reduce", 0},     {"polls", 0},
    {"seconds", 600},       {"steps", -1},       {"own_cpu", -1},       {"profiles", 0},
    {"evaluates_every", 0}, {"status", 0},       {"waits_every", 1},    {"prints_every", 100'000},
    {"exchanges_from", -1}, {"pool", 0},         {"pool_work", 0},      {"pool_loop", 0},
    {"backward_passes", 0}};

constexpr int batches_ahead = 2;
constexpr int nccl_float = 7;
constexpr int evaluation_rounds = 100;
constexpr int steps_to_asked_evaluation = 2;

std::atomic<bool> is_asked_to_evaluate;

double now() { return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count(); }

void check(bool succeeded) {
  if (!succeeded) std::_Exit(EXIT_FAILURE);
}
void check(CUresult result) { check(result == CUDA_SUCCESS); }

void work(long microseconds) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
  };
  for (const long end = used() + microseconds; microseconds > 0 && used() < end;) {
  }
}

/// Each thread must run once, as a part of the whole team.
void work_in_parallel(int threads, long microseconds) {
  int numbers = 0;
#pragma omp parallel num_threads(threads) reduction(+ : numbers)
  {
    check(omp_get_num_threads() == threads);
    numbers += 1 << omp_get_thread_num();
    work(microseconds);
  }
  check(numbers == (1 << threads) - 1);
}

/// Each of libgomp's kinds of loop must run every iteration once.
void loop_in_parallel(int threads, long microseconds) {
  std::array<int, 4> runs{};
  const auto run = [&](int index) {
    ++runs.at(index);
    work(microseconds / 4);
  };
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int index = 0; index < 4; ++index) run(index);
#pragma omp parallel for num_threads(threads) schedule(monotonic : guided, 1)
  for (int index = 0; index < 4; ++index) run(index);
#pragma omp parallel for num_threads(threads) schedule(runtime)
  for (int index = 0; index < 4; ++index) run(index);
#pragma omp parallel sections num_threads(threads)
  {
#pragma omp section
    for (const int index : {0, 1}) run(index);
#pragma omp section
    for (const int index : {2, 3}) run(index);
  }
  check(runs == std::array{4, 4, 4, 4});
}

/// A process that makes a batch for each byte that it is sent.
class Loader {
 public:
  Loader() {
    check(pipe(orders_.data()) == 0 && pipe(batches_.data()) == 0);
    if (fork() != 0) {
      for (int batch = 0; batch < batches_ahead; ++batch) order();
      return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (char byte = 0; read(orders_[0], &byte, 1) == 1; check(write(batches_[1], &byte, 1) == 1)) {
      std::this_thread::sleep_for(std::chrono::microseconds{options["loader_sleep"]});
      work(options["loader_work"]);
    }
    std::_Exit(0);
  }

  void take() const {
    char byte = 0;
    check(read(batches_[0], &byte, 1) == 1);
    order();
  }

 private:
  void order() const { check(write(orders_[1], "", 1) == 1); }

  std::array<int, 2> orders_{};
  std::array<int, 2> batches_{};
};

class Card {
 public:
  explicit Card(int device) {
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context_, device));
    exchanging_ = context_;
    check(cuCtxSetCurrent(context_));
    check(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
    if (const auto other = static_cast<int>(options["exchanges_from"]); other >= 0)
      check(cuDevicePrimaryCtxRetain(&exchanging_, other));
    check(cuMemAlloc(&memory_, options["upload"] + 1));
    check(cuMemHostAlloc(&batch_, options["upload"] + 1, 0));
  }

  void launch(const char* name, long microseconds) const {
    CUfunction kernel = nullptr;
    std::uint64_t nanoseconds = microseconds * 1000;
    void* argument = &nanoseconds;
    work(options["launch_work"]);
    check(cuModuleGetFunction(&kernel, nullptr, name));
    check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream_, &argument, nullptr));
  }

  /// A second thread launches three kernels while this one sleeps, and this one then three more.
  void backward_pass() const {
    static sem_t begun;
    static sem_t ended;
    const auto launch_three = [this](const char* name) {
      for (int count = 0; count < 3; ++count) launch(name, 2);
    };
    static std::once_flag started;
    std::call_once(started, [&] {
      check(sem_init(&begun, 0, 0) == 0 && sem_init(&ended, 0, 0) == 0);
      std::thread{[=, this] {
        check(cuCtxSetCurrent(context_));
        for (; sem_wait(&begun) == 0; sem_post(&ended)) launch_three("gradient");
      }}.detach();
    });
    check(sem_post(&begun) == 0 && sem_wait(&ended) == 0);
    launch_three("update");
  }

  /// Its kernels take `layers` times `kernel`, and two microseconds more.
  void step() const {
    if (options["upload"] > 0) check(cuMemcpyHtoDAsync(memory_, batch_, options["upload"], stream_));
    launch("embed", 2);
    for (long layer = 0; layer < options["layers"]; ++layer) launch("layer", options["kernel"]);
    for (long pass = 0; pass < options["backward_passes"]; ++pass) backward_pass();
    if (const long bytes = options["all_reduce"]; bytes > 0) {
      check(cuCtxSetCurrent(exchanging_));
      check(ncclAllReduce(nullptr, nullptr, bytes / sizeof(float), nccl_float, 0, nullptr, stream_) == 0);
      check(cuCtxSetCurrent(context_));
    }
  }

  void wait() const {
    while (options["polls"] != 0 && cuStreamQuery(stream_) == CUDA_ERROR_NOT_READY) {
    }
    if (options["polls"] == 0) check(cuStreamSynchronize(stream_));
  }

 private:
  CUstream stream_ = nullptr;
  CUcontext context_ = nullptr;
  CUcontext exchanging_ = nullptr;  ///< Current while it queues an exchange.
  CUdeviceptr memory_ = 0;
  void* batch_ = nullptr;
};

struct Shared {
  pthread_barrier_t barrier;
};

void run_rank(int rank, Shared& shared) {
  if (options["own_cpu"] >= 0) {
    cpu_set_t cpus{};
    CPU_SET(options["own_cpu"], &cpus);
    check(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
  }
  const std::vector<Loader> loaders(options["loaders"]);
  const Card card{rank};
  if (void* handle = nullptr; options["profiles"] != 0) check(cuptiSubscribe(&handle, &shared, nullptr) == 0);

  const double start = now();
  double printed_at = start;
  long asked_evaluation = 0;
  std::signal(SIGUSR1, [](int) { is_asked_to_evaluate = true; });
  for (long step = 1, printed = 0;
       step - 1 != options["steps"] && now() - start < static_cast<double>(options["seconds"]); ++step) {
    if (!loaders.empty()) loaders[step % loaders.size()].take();
    if (rank == 1) work(options["slow_rank_work"]);
    if (const auto threads = static_cast<int>(options["pool"]); threads > 0) {
      work_in_parallel(threads, options["pool_work"]);
      loop_in_parallel(threads, options["pool_loop"]);
    }
    card.step();
    if (step % options["waits_every"] == 0) card.wait();
    if (options["lockstep"] != 0) pthread_barrier_wait(&shared.barrier);
    if (is_asked_to_evaluate.exchange(false)) asked_evaluation = step + steps_to_asked_evaluation;
    const bool evaluates =
        step == asked_evaluation || (options["evaluates_every"] > 0 && step % options["evaluates_every"] == 0);
    for (int round = 0; evaluates && round < evaluation_rounds; ++round) {
      for (long layer = 0; layer < options["layers"]; ++layer) card.launch("evaluate", options["kernel"]);
      card.wait();
    }
    if (const double time = now();
        rank == 0 && time - printed_at >= static_cast<double>(options["prints_every"]) / 1e6) {
      std::printf("%.2f steps/s, step %ld at %.6f\n", static_cast<double>(step - printed) / (time - printed_at), step,
                  time);
      printed = step;
      printed_at = time;
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  for (const std::string& word : std::vector<std::string>{argv + 1, argv + argc})
    options.at(word.substr(0, word.find('='))) = std::stol(word.substr(word.find('=') + 1));
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  auto& shared =
      *static_cast<Shared*>(mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pthread_barrierattr_t between_processes;
  pthread_barrierattr_init(&between_processes);
  pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared.barrier, &between_processes, options["ranks"]);

  for (int rank = 0; rank < options["ranks"]; ++rank) {
    if (fork() != 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Like the real driver's thread, which only a process with a context has.
    const auto start_driver_thread = [] {
      prctl(PR_SET_NAME, "cuda-EvtHandlr");
      pause();
    };
    std::thread{start_driver_thread}.detach();
    run_rank(rank, shared);
    std::_Exit(0);
  }
  for (int status = 0; wait(&status) > 0;) check(status == 0);
  std::puts("finished");
  return static_cast<int>(options["status"]);
}
