#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

namespace hostpace {

/// Throws errno's error, with `action` in front, if a system call's result is negative.
template <class Result>
Result checked(Result result, std::string_view action) {
  if (const int error = errno; result < 0)
    throw std::system_error(error, std::generic_category(), "cannot " + std::string{action});
  return result;
}

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// It has no name in any folder, so it goes with the last process that has it, however that ends.
inline Descriptor memory_file(const char* name) {
  return Descriptor{checked(memfd_create(name, MFD_CLOEXEC), "make shared memory")};
}

/// Until the pointer goes.
template <class Start>
std::shared_ptr<Start> map_memory(std::size_t size, int access, int kind, int file = -1) {
  void* memory = mmap(nullptr, size, access, kind, file, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "map memory");
  return {static_cast<Start*>(memory), [memory, size](Start*) { munmap(memory, size); }};
}

/// Gives the file this size, and maps it until the pointer goes. Only the pages that are written take memory.
template <class Start>
std::shared_ptr<Start> map_shared(const Descriptor& file, std::size_t size) {
  // The kernel would end the process for that.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
    throw std::system_error(EFBIG, std::generic_category(),
                            "cannot make " + std::to_string(size >> 10) + " KiB of shared memory under `ulimit -f`");
  checked(ftruncate(file.number(), static_cast<off_t>(size)), "size shared memory");
  return map_memory<Start>(size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number());
}

}  // namespace hostpace
