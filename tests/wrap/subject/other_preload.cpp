// Somebody else's preloaded library. It wraps a wait and fopen, each in the usual way.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

extern "C" {

/// With OTHER_BY_HANDLE set, it takes the original from the driver's handle, and so gets any stand-in for it.
int cuStreamSynchronize(void* stream) {
  void* where = std::getenv("OTHER_BY_HANDLE") != nullptr ? dlopen("libcuda.so.1", RTLD_LAZY) : RTLD_NEXT;
  std::puts("other saw the wait");
  return reinterpret_cast<int (*)(void*)>(dlsym(where, "cuStreamSynchronize"))(stream);
}

/// Moves /sys/bus to the folder that OTHER_ROOT names, which gives a fake card its local CPUs.
std::FILE* fopen(const char* path, const char* mode) {
  const char* root = std::getenv("OTHER_ROOT");
  const std::string moved = (root != nullptr && std::strncmp(path, "/sys/bus", 8) == 0 ? root : "") + std::string{path};
  return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(moved.c_str(), mode);
}
}
