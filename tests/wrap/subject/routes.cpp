#include "tests/wrap/subject/routes.hpp"

#include <dlfcn.h>

#include <map>

// Each is referred to as a header would, and is weak so that the same object also links without the driver.
// clang-format off
#define LINKED_SYMBOLS(X)                                                                                             \
  X(cuStreamSynchronize) X(cuStreamSynchronize_ptsz) X(cuEventSynchronize) X(cuCtxSynchronize) X(cuCtxSynchronize_v2) \
  X(cuMemcpy) X(cuMemcpy_ptds) X(cuMemcpyDtoH_v2) X(cuMemcpyDtoH_v2_ptds) X(cuMemcpyHtoD_v2) X(cuMemcpyHtoD_v2_ptds)  \
  X(cuMemcpy2D_v2) X(cuMemcpy2D_v2_ptds) X(cuMemcpyAsync) X(cuMemcpyAsync_ptsz) X(cuMemcpyDtoHAsync_v2)               \
  X(cuMemcpyDtoHAsync_v2_ptsz) X(cuLaunchKernel) X(cuEventCreate) X(cuDevicePrimaryCtxRetain)
// clang-format on
#define DECLARE(symbol) [[gnu::weak]] void linked_##symbol() asm(#symbol);
#define LIST(symbol) {#symbol, reinterpret_cast<void*>(linked_##symbol)},

namespace subject {

LINKED_SYMBOLS(DECLARE)

Route::Route(std::string how, bool per_thread)
    : how_(std::move(how)),
      per_thread_(per_thread),
      library_(dlopen("libcuda.so.1", RTLD_LAZY | (how_ == "default" ? RTLD_GLOBAL : RTLD_LOCAL))) {}

void* Route::find(const Function& function) const {
  const bool per_thread = per_thread_ && function.per_thread_suffix != nullptr;
  if (how_.starts_with("runtime")) {
    // A runtime asks the resolver for the resolver, and uses that from then on.
    using Resolver = CUresult (*)(const char*, void**, int, cuuint64_t, void*);
    const bool old = how_ == "runtime11";
    void* found = dlsym(library_, old ? "cuGetProcAddress" : "cuGetProcAddress_v2");
    reinterpret_cast<Resolver>(found)("cuGetProcAddress", &found, old ? 11030 : 12000, 0, nullptr);
    const int version = per_thread ? std::max(function.version, 7000) : function.version;
    reinterpret_cast<Resolver>(found)(function.name, &found, version, per_thread ? 2 : 0, nullptr);
    return found;
  }
  const std::string symbol = std::string{function.name} + (per_thread ? function.per_thread_suffix : function.suffix);
  static const std::map<std::string, void*> linked{LINKED_SYMBOLS(LIST)};
  if (how_ == "linked" && linked.contains(symbol)) return linked.at(symbol);
  return dlsym(how_ == "default" ? RTLD_DEFAULT : library_, symbol.c_str());
}

}  // namespace subject
