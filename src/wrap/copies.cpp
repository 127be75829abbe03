#include "wrap/copies.hpp"

#include <array>

#include "wrap/driver.hpp"

namespace hostpace::wrap {
namespace {

// CUDA's programming guide: an upload of this size or less may return before the stream reaches it.
constexpr std::size_t largest_buffered_upload = std::size_t{64} << 10;

enum class Memory { device, pinned, pageable, unknown };

Memory memory_at(const CopyEnd& end) {
  if (end.type == CU_MEMORYTYPE_DEVICE || end.type == CU_MEMORYTYPE_ARRAY) return Memory::device;
  unsigned type = 0;
  unsigned managed = 0;
  std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, asked.size()> answers{&type, &managed};
  const Driver* cuda = driver();
  if (cuda == nullptr || end.address == 0 ||
      cuda->cuPointerGetAttributes(asked.size(), asked.data(), answers.data(), end.address) != CUDA_SUCCESS ||
      managed != 0) {
    return Memory::unknown;
  }
  // Memory that CUDA has never seen has no type.
  if (type == 0) return Memory::pageable;
  return type == CU_MEMORYTYPE_HOST ? Memory::pinned : Memory::device;
}

bool is_host(Memory memory) { return memory == Memory::pinned || memory == Memory::pageable; }

/// Such a card (Grace Hopper) can write to pageable memory itself, with no help from a waiting host.
bool card_shares_page_tables() {
  CUdevice device = 0;
  int shares = 1;
  if (driver()->cuCtxGetDevice(&device) == CUDA_SUCCESS) {
    driver()->cuDeviceGetAttribute(&shares, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, device);
  }
  return shares != 0;
}

}  // namespace

bool synchronous_copy_waits(const Copy& copy) {
  if (copy.bytes == 0) return false;
  const Memory to = memory_at(copy.to);
  const Memory from = memory_at(copy.from);
  if (from == Memory::device) return is_host(to);
  return to == Memory::device &&
         (from == Memory::pinned || (from == Memory::pageable && copy.bytes > largest_buffered_upload));
}

bool asynchronous_copy_waits(const Copy& copy) {
  return copy.bytes > 0 && memory_at(copy.to) == Memory::pageable && memory_at(copy.from) == Memory::device &&
         !card_shares_page_tables();
}

}  // namespace hostpace::wrap
