// Redirecting what a loaded library calls in another, by rewriting its import slots.
//
// Unlike an exported name of ours, this works from a static library, reaches only the libraries that are meant, and
// shows nothing to a program that looks for that name.
#pragma once

namespace hostpace::wait {

struct Redirection {
  /// Whether to look at the library with this path. The main program's is empty.
  bool (*covers)(const char* path);
  bool (*wants)(const char* symbol);
  /// What is to be called in place of `function`, which is never null. It must not call the loader.
  void* (*replace)(const char* symbol, void* function);
  /// The library that defines the symbols, for a plug-in that has it in a scope of its own. Without one, the slots
  /// that the loader has yet to fill are left alone.
  const char* home;
};

/// How many libraries the process has loaded so far, unloaded ones included.
unsigned long long libraries_loaded();

/// Leaves out the libraries that were there when libraries_loaded returned `since`.
void redirect_imports(const Redirection& redirection, unsigned long long since = 0);

}  // namespace hostpace::wait
