// What a worker drives: CUDA, or an emulated card.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "experiment/settings.hpp"
#include "kernels/timed.hpp"
#include "results/result.hpp"
#include "topology/topology.hpp"

namespace hostpace {

template <>
inline const std::vector<std::string> names_of<DeviceFlag>{"auto", "spin", "yield", "blocking"};

TimedShape timed_shape(const Config& config, std::uint64_t seed);

/// One worker's stream and buffers. The lanes of a worker's several threads share the stream.
/// Only the thread that opened it uses it, or by turns its second thread. Every call throws on a GPU error.
class Lane {
 public:
  virtual ~Lane() = default;

  /// These four queue work and return, except that a pageable copy waits as the device's flag says.
  virtual void upload() = 0;
  /// One kernel, or with graphs a graph of so many. Those that count add to `busy_time`.
  virtual void launch(int kernels, bool counts) = 0;
  /// This GPU's part of an all-reduce: its copies to the next GPU of the ring.
  virtual void exchange() = 0;
  virtual void download() = 0;
  /// What is queued next comes after the overlapped copies and exchanges.
  virtual void join() = 0;
  /// Fixes what the next wait is for: all that is queued, less the newest `steps_ahead`.
  virtual void seal() = 0;

  /// The driver's wait, as the device's flag says.
  virtual void synchronize() = 0;
  /// The driver's wait for an event that was made to block.
  virtual void synchronize_blocking_event() = 0;
  virtual void wait_adaptively(const void* site) = 0;
  [[nodiscard]] virtual bool finished() = 0;
  /// Waits for all that is queued.
  virtual void drain() const = 0;

  /// How long the kernels that counted really ran. It waits for them.
  [[nodiscard]] virtual Duration busy_time() = 0;
  /// As the driver reports it.
  [[nodiscard]] virtual DeviceFlag device_flag() const = 0;
  [[nodiscard]] virtual std::span<const std::byte> host_buffer() const = 0;
  /// How long a step's copies take with nothing else running, at the imitated link's pace if there is one.
  [[nodiscard]] virtual Seconds copy_time() const = 0;
  /// How an exchange reaches the next card, as the driver reports it. Empty without exchanges or real cards.
  [[nodiscard]] virtual std::string exchange_path() const = 0;
};

struct Card {
  std::string name;
  std::string bus_id;  ///< As sysfs writes it.
};

/// A described machine whose links emulated cards are on.
struct Imitated {
  std::string name;
  int gpus = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual BackendKind kind() const = 0;
  /// The physical cards; none when emulated.
  [[nodiscard]] virtual std::span<const Card> cards() const = 0;
  /// The driver's version, or why the GPUs are emulated.
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual std::optional<Imitated> imitated() const { return std::nullopt; }
  /// Why this back end cannot give an honest figure for the cell.
  [[nodiscard]] virtual std::optional<std::string> refusal(const Config& config) const = 0;

  /// Readies the devices of these workers. No lane may be open.
  virtual void prepare(const Config& config, std::span<const int> workers) = 0;
  /// Call on the worker's thread, once it is pinned, so that its buffers are on its own NUMA node.
  virtual std::unique_ptr<Lane> open_lane(const Config& config, int worker, std::uint64_t seed) = 0;
  /// Cuts short every kernel until the next `prepare`. Any thread may call it.
  virtual void cancel() = 0;

  /// Workers are dealt over the cards. Null when emulated.
  [[nodiscard]] const Card* card_of(int worker) const;
  [[nodiscard]] Source source(const Config& config) const;
};

/// `automatic` gives CUDA where it works, and otherwise the emulation.
std::unique_ptr<Backend> open_backend(BackendKind kind);

/// There is no driver or no visible card. A card that is there and fails is another matter, and another exception.
struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::unique_ptr<Backend> open_cuda_backend();

/// As many cards as there are workers, each on its own link. `reason` says why they are emulated.
std::unique_ptr<Backend> open_emulated_backend(std::string reason);

/// The cards of a described machine, on its links. Throws an InputError if it has none.
std::unique_ptr<Backend> open_emulated_backend(const Topology& machine);

}  // namespace hostpace
