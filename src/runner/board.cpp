#include "runner/board.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <climits>
#include <memory>

#include "wait/time.hpp"

namespace hostpace {
namespace {

// So that a blocked worker notices when the trial is stopped.
constexpr Duration longest_barrier_block = 20ms;

Descriptor new_shared_memory(std::size_t size) {
  Descriptor memory{checked(memfd_create("hostpace-board", MFD_CLOEXEC), "create shared memory")};
  checked(ftruncate(memory.number(), static_cast<off_t>(size)), "size shared memory");
  return memory;
}

}  // namespace

// The standard library's atomic waits work within one process only.
std::uint32_t Barrier::arrive(int parties) {
  const std::uint32_t ticket = generation_;
  if (++arrived_ == parties) {
    arrived_ = 0;
    ++generation_;
    if (blocked_ > 0) syscall(SYS_futex, &generation_, FUTEX_WAKE, INT_MAX);
  }
  return ticket;
}

void Barrier::block(std::uint32_t ticket) {
  const timespec timeout = wait::to_timespec(longest_barrier_block);
  ++blocked_;
  syscall(SYS_futex, &generation_, FUTEX_WAIT, ticket, &timeout);
  --blocked_;
}

Board::Board(int workers) : Board(workers, new_shared_memory(size_for(static_cast<std::size_t>(workers)))) {
  std::construct_at(header_);
  std::ranges::uninitialized_value_construct(reports_);
}

Board::Board(int workers, Descriptor inherited) : memory_(std::move(inherited)) {
  const auto count = static_cast<std::size_t>(workers);
  void* mapped = mmap(nullptr, size_for(count), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.number(), 0);
  if (mapped == MAP_FAILED) checked(-1, "map shared memory");
  header_ = static_cast<Header*>(mapped);
  reports_ = {reinterpret_cast<WorkerReport*>(header_ + 1), count};
}

Board::~Board() { munmap(header_, size_for(reports_.size())); }

}  // namespace hostpace
