// What a job is written in, which decides the lines that it is given to paste.
#pragma once

#include <string_view>

namespace hostpace {

/// `python` is a Python program with none of the libraries before it.
enum class Language { jax, pytorch, cupy, python, cuda };

/// From the files that a process has mapped, as /proc lists them.
inline Language language_of(std::string_view maps) {
  const auto has = [&](std::string_view file) { return maps.find(file) != std::string_view::npos; };
  // JAX programs often borrow PyTorch's loaders, and PyTorch programs a kernel of CuPy's.
  if (has("/xla_cuda_plugin")) return Language::jax;
  if (has("/libtorch_python")) return Language::pytorch;
  if (has("/cupy/")) return Language::cupy;
  return has("/bin/python") || has("/libpython") ? Language::python : Language::cuda;
}

}  // namespace hostpace
