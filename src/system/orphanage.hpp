#pragma once

#include <sys/types.h>

#include <boost/core/noncopyable.hpp>
#include <set>

namespace hostpace {

/// While this lives, the process adopts its descendants' orphans, so that not even a daemon gets away.
/// Destroying it kills every descendant that has appeared since. Destroy any Child made since then first.
class Orphanage : boost::noncopyable {
 public:
  Orphanage();
  ~Orphanage();

 private:
  std::set<pid_t> elders_;
  int was_adopting_ = 0;
};

}  // namespace hostpace
