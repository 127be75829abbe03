// A step as a list of operations, compiled from the axes. The step loop performs it, and the model times it.
#pragma once

#include <vector>

#include "experiment/config.hpp"

namespace hostpace {

struct Operation {
  enum class Kind {
    take_batch,  ///< From a loader, waiting if none is ready. Without loaders, the thread prepares it.
    host_work,
    upload,
    launch,
    exchange,
    hand_over,  ///< They come in pairs. The launches and exchanges between the two are the second thread's.
    download,
    join,         ///< Later kernels, and the wait, come after what is on the second stream.
    hidden_work,  ///< What the next wait is for is fixed before it.
    wait,
    fetch,  ///< A pageable download behind the kernels, which is a wait too.
  };
  Kind kind = Kind::host_work;
  /// Of host work or hidden work; or before each launch, which with graphs is one for all the kernels.
  Duration cpu{};
  int kernels = 0;

  [[nodiscard]] bool waits_for_gpu() const { return kind == Kind::wait || kind == Kind::fetch; }
  bool operator==(const Operation&) const = default;
};

/// It ends with a wait. With `overlap`, its copies and exchanges go to a second stream.
std::vector<Operation> operations_of(const Config& config);

/// How many of the newest steps a wait leaves out. Zero unless the thread runs ahead of its GPU.
int steps_ahead(const Config& config);

/// An exchange is a ring: each GPU sends `copies` parts of this size to the next.
struct RingCopies {
  int copies = 0;
  Bytes each;

  [[nodiscard]] Bytes total() const { return {each.count * static_cast<std::uint64_t>(copies)}; }
};
RingCopies ring_copies(const Config& config);

}  // namespace hostpace
