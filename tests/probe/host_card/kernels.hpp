// A libcuda.so.1 whose cards run the filling kernels on the host, at once, and keep time by fixed rates.
//
//   HOST_CARDS        how many, all peers; one by default
//   HOST_CARD_BROKEN  a kernel that does nothing
//   HOST_CARD_LOG     a file that gets the name of each kernel as it is loaded
#pragma once

#include <functional>
#include <map>
#include <string>

#include "kernels/pattern.hpp"

namespace host_card {

inline constexpr double bytes_per_ns = 100;
inline constexpr double multiply_adds_per_ns = 500;

struct Call {
  std::uint64_t threads;
  void** arguments;

  template <class Type>
  [[nodiscard]] Type get(int index) const {
    return *static_cast<Type*>(arguments[index]);
  }
};

/// Does a kernel's work, and returns the nanoseconds that the card would take.
using Kernel = std::function<double(const Call&)>;
const std::map<std::string, Kernel>& kernels();

}  // namespace host_card
