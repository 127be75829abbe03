#include "wait/imports.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <optional>
#include <span>
#include <utility>

namespace hostpace::wait {
namespace {

/// A fork waits for this. Its child would otherwise inherit the loader's list locked, and hang in dlsym or dlopen.
pthread_rwlock_t listing = PTHREAD_RWLOCK_INITIALIZER;
/// Set while this thread has that to itself. Other libraries' fork handlers may call dlsym then.
constinit thread_local bool forking = false;

/// A signal handler that forks in this thread cannot wait for it.
constinit thread_local volatile bool lists = false;

/// It gives up after a second, as one of a fork's other handlers may be waiting for the thread that lists.
bool lock_listing(int (*lock)(pthread_rwlock_t*, const timespec*)) {
  timespec limit{};
  clock_gettime(CLOCK_REALTIME, &limit);
  ++limit.tv_sec;
  return lock(&listing, &limit) == 0;
}

[[gnu::constructor]] void keep_forks_from_listing() {
  pthread_atfork([] { forking = !lists && lock_listing(pthread_rwlock_timedwrlock); },
                 [] {
                   if (std::exchange(forking, false)) pthread_rwlock_unlock(&listing);
                 },
                 [] {
                   if (std::exchange(forking, false)) pthread_rwlock_init(&listing, nullptr);
                 });
}

/// One thread at a time is in here, and no library is unloaded meanwhile. The loader's other calls must not be made.
template <class Visit>
void each_library(Visit visit) {
  lists = true;
  const bool locked = !forking && lock_listing(pthread_rwlock_timedrdlock);
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) { return (*static_cast<Visit*>(data))(*info) ? 0 : 1; }, &visit);
  if (locked) pthread_rwlock_unlock(&listing);
  lists = false;
}

struct Slot {
  const char* symbol;
  void** address;
  bool lazy;         ///< Until its first call, it may point at the library's own stub for the loader.
  const void* stub;  ///< In a program that is not position-independent, it may stand for the function.
};

class Library {
 public:
  explicit Library(const dl_phdr_info& info) : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  /// The first wanted slot from the relocation numbered `next` on, which it moves past that one.
  std::optional<Slot> next_import(std::size_t& next, bool (*wants)(const char*)) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    const std::span bound{table<Elf64_Rela>(DT_RELA), entry(DT_RELASZ) / sizeof(Elf64_Rela)};
    const std::span lazy{table<Elf64_Rela>(DT_JMPREL), entry(DT_PLTRELSZ) / sizeof(Elf64_Rela)};
    // Those that name no symbol come first, and are nearly all.
    next = std::max(next, std::min<std::size_t>(entry(DT_RELACOUNT), bound.size()));
    while (next < bound.size() + lazy.size()) {
      const bool is_lazy = next >= bound.size();
      const Elf64_Rela& relocation = is_lazy ? lazy[next - bound.size()] : bound[next];
      ++next;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      const unsigned type = ELF64_ST_TYPE(symbol.st_info);
      const bool is_function = (type == STT_FUNC || type == STT_NOTYPE) && relocation.r_addend == 0;
      if (symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF && is_function && wants(names + symbol.st_name)) {
        return Slot{names + symbol.st_name, reinterpret_cast<void**>(base_ + relocation.r_offset), is_lazy,
                    reinterpret_cast<const void*>(base_ + symbol.st_value)};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool needs(const char* name) const {
    return std::ranges::any_of(entries(), [&](const Elf64_Dyn& one) {
      return one.d_tag == DT_NEEDED && std::strcmp(table<char>(DT_STRTAB) + one.d_un.d_val, name) == 0;
    });
  }

  [[nodiscard]] bool holds(const void* address) const { return segment(PT_LOAD, address) != nullptr; }

  void write(void** slot, void* value) const {
    const Elf64_Phdr* loaded = segment(PT_LOAD, static_cast<const void*>(slot));
    const auto at = reinterpret_cast<Elf64_Addr>(slot);
    if (loaded == nullptr || (loaded->p_flags & PF_W) == 0 || at % alignof(void*) != 0) return;
    // The loader has made the whole pages of this segment read-only.
    const Elf64_Phdr* sealed = segment(PT_GNU_RELRO, static_cast<const void*>(slot));
    const auto page_size = static_cast<Elf64_Addr>(sysconf(_SC_PAGESIZE));
    const Elf64_Addr page = at / page_size * page_size;
    const bool read_only = sealed != nullptr && page + page_size <= base_ + sealed->p_vaddr + sealed->p_memsz;

    const bool writable = !read_only || mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) == 0;
    if (writable) std::atomic_ref{*slot}.store(value);
    if (writable && read_only) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
  }

 private:
  [[nodiscard]] const Elf64_Phdr* segment(Elf64_Word type, const void* address) const {
    const auto found = std::ranges::find_if(segments_, [&](const Elf64_Phdr& one) {
      return one.p_type == type && reinterpret_cast<Elf64_Addr>(address) - base_ - one.p_vaddr < one.p_memsz;
    });
    return found != segments_.end() ? &*found : nullptr;
  }

  [[nodiscard]] std::span<const Elf64_Dyn> entries() const {
    const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) return {};
    const auto* first = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
    return {first, std::ranges::find(first, std::unreachable_sentinel, DT_NULL, &Elf64_Dyn::d_tag)};
  }

  [[nodiscard]] Elf64_Xword entry(Elf64_Sxword tag) const {
    const auto all = entries();
    const auto found = std::ranges::find(all, tag, &Elf64_Dyn::d_tag);
    return found != all.end() ? found->d_un.d_val : 0;
  }

  /// The loader has added the base to these, except in a library whose tables are read-only.
  template <class T>
  [[nodiscard]] const T* table(Elf64_Sxword tag) const {
    const Elf64_Addr address = entry(tag);
    return reinterpret_cast<const T*>(address < base_ ? base_ + address : address);
  }

  Elf64_Addr base_;
  std::span<const Elf64_Phdr> segments_;
};

/// A wanted slot. The library and the slot may be touched only within each_library, and if nothing has been unloaded.
struct Import {
  Library library;
  Slot slot;
  std::array<char, 64> symbol{};
  bool needs_home = false;
};

/// One walk through the libraries that were loaded after the first `since`.
///
/// It opens none of them: that would run the constructors of one whose turn has not come.
class Walk {
 public:
  Walk(const Redirection& redirection, unsigned long long since) : redirection_(redirection) {
    std::size_t count = 0;
    unsigned long long loaded = 0;
    each_library(
        [&](const dl_phdr_info& info) { return loaded = info.dlpi_adds, unloaded_ = info.dlpi_subs, ++count, true; });
    library_ = count - std::min<std::size_t>(loaded - since, count);
  }

  /// False if a library was unloaded meanwhile, so that some may have been missed.
  bool redirect_all() {
    while (const auto import = next_import()) redirect(*import);
    return !disturbed_;
  }

 private:
  bool disturbed(const dl_phdr_info& info) { return disturbed_ = info.dlpi_subs != unloaded_; }

  std::optional<Import> next_import() {
    std::optional<Import> found;
    std::size_t position = 0;
    each_library([&](const dl_phdr_info& info) {
      if (disturbed(info)) return false;
      if (position++ < library_) return true;
      const Library library{info};
      const bool covered = redirection_.covers(info.dlpi_name);
      if (const auto slot = covered ? library.next_import(relocation_, redirection_.wants) : std::nullopt) {
        found = {.library = library,
                 .slot = *slot,
                 .needs_home = redirection_.home != nullptr && library.needs(redirection_.home)};
        std::snprintf(found->symbol.data(), found->symbol.size(), "%s", slot->symbol);
        return false;
      }
      ++library_;
      relocation_ = 0;
      return true;
    });
    return found;
  }

  /// What the loader would put in a lazy slot.
  [[nodiscard]] void* definition_of(const Import& import) const {
    void* function = dlsym(RTLD_DEFAULT, import.symbol.data());
    if (function != nullptr && function == import.slot.stub) function = dlsym(RTLD_NEXT, import.symbol.data());
    const bool local = function == nullptr && import.needs_home;
    if (void* home = local ? dlopen(redirection_.home, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
      function = dlsym(home, import.symbol.data());
      dlclose(home);
    }
    dlerror();  // A symbol that was not found is no error of the program's.
    return function;
  }

  void redirect(const Import& import) {
    // This waits for a library that another thread is still loading.
    Dl_info unused{};
    dladdr(nullptr, &unused);
    void* const definition = import.slot.lazy && redirection_.home != nullptr ? definition_of(import) : nullptr;
    each_library([&](const dl_phdr_info& info) {
      if (disturbed(info)) return false;
      void* function = nullptr;
      std::memcpy(static_cast<void*>(&function), static_cast<const void*>(import.slot.address), sizeof function);
      if (import.slot.lazy && import.library.holds(function)) function = definition;
      void* replacement = function != nullptr ? redirection_.replace(import.slot.symbol, function) : nullptr;
      if (replacement != function) import.library.write(import.slot.address, replacement);
      return false;
    });
  }

  const Redirection& redirection_;
  unsigned long long unloaded_ = 0;
  std::size_t library_ = 0;
  std::size_t relocation_ = 0;
  bool disturbed_ = false;
};

}  // namespace

unsigned long long libraries_loaded() {
  unsigned long long loaded = 0;
  each_library([&](const dl_phdr_info& info) { return loaded = info.dlpi_adds, false; });
  return loaded;
}

void redirect_imports(const Redirection& redirection, unsigned long long since) {
  while (!Walk{redirection, since}.redirect_all()) {
  }
}

}  // namespace hostpace::wait
