#include "runner/board.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <climits>
#include <memory>

#include "wait/time.hpp"

namespace hostpace {
namespace {

// So that a blocked worker notices when the trial is stopped.
constexpr Duration longest_barrier_block = 20ms;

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

Board::Board(int workers) : Board(workers, memory_file("hostpace-board")) {
  std::construct_at(header_.get());
  std::ranges::uninitialized_value_construct(reports_);
}

Board::Board(int workers, Descriptor inherited)
    : memory_(std::move(inherited)),
      header_(map_shared<Header>(memory_, sizeof(Header) + workers * sizeof(WorkerReport))),
      reports_(reinterpret_cast<WorkerReport*>(header_.get() + 1), workers) {}

}  // namespace hostpace
