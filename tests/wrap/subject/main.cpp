// A CUDA program to wrap: subject [PLUG-IN] ROUTE STREAMS SCENE..., or subject --find SYMBOL.
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

extern "C" int play(int count, char** words);

int main(int argc, char** argv) {
  const std::string_view first = argc > 2 ? argv[1] : "";
  if (first == "--find") {
    const bool found = dlsym(RTLD_DEFAULT, argv[2]) != nullptr;
    std::printf("%s, %s\n", found ? "found" : "absent", dlerror() != nullptr ? "an error" : "no error");
    return 0;
  }
  if (!first.ends_with(".so")) return play(argc - 1, argv + 1);
  return reinterpret_cast<decltype(&play)>(dlsym(dlopen(argv[1], RTLD_NOW), "play"))(argc - 2, argv + 2);
}
