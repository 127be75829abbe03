#include "wait/sites.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace hostpace::wait {
namespace {

constexpr std::size_t sites_per_thread = 32;

struct Sites {
  std::array<const void*, sites_per_thread> addresses{};
  std::array<std::uint64_t, sites_per_thread> last_used{};
  std::array<History, sites_per_thread> histories{};
  std::uint64_t uses = 0;
};

}  // namespace

History& history_of(const void* site) {
  static constinit thread_local Sites sites;
  auto index = static_cast<std::size_t>(std::ranges::find(sites.addresses, site) - sites.addresses.begin());
  if (index == sites_per_thread) {
    index = static_cast<std::size_t>(std::ranges::min_element(sites.last_used) - sites.last_used.begin());
    sites.addresses[index] = site;
    sites.histories[index] = {};
  }
  sites.last_used[index] = ++sites.uses;
  return sites.histories[index];
}

}  // namespace hostpace::wait
