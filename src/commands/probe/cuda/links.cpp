// Copies between the host and a card, and between cards.

#include <algorithm>
#include <deque>
#include <future>

#include "commands/probe/conditions.hpp"
#include "commands/probe/cuda/station.hpp"
#include "commands/probe/flows.hpp"

namespace hostpace::probe {
namespace {

constexpr std::array copy_sizes{Bytes{4 << 10}, Bytes{64 << 10}, Bytes{1 << 20}, Bytes{16 << 20}, Bytes{128 << 20}};
constexpr Bytes largest_copy = copy_sizes.back();
constexpr std::size_t copied_words = largest_copy.count / sizeof(std::uint64_t);
constexpr Pattern copied_pattern = fractions(4);

enum class Direction { up, down };

void check_arrival(Station& station, CUdeviceptr memory) {
  station.device.bind();
  station.ceilings.check("copy", cuda::grid_for(copied_words), memory, copied_pattern, copied_pattern);
}

/// A buffer on each side, and a stream, for each direction. The host's are first touched on the CPUs near the card,
/// and copied from there.
class Route {
 public:
  Route(Station& station, const Host& host, bool pinned)
      : station_(station), host_(host), near_(intersection(host.near(station.result.bus_id), host.allowed())) {
    std::async(std::launch::async, [&] {
      enter();
      for (End& end : ends_) {
        end.stream = station.device.new_stream();
        if (pinned) {
          end.pinned = station.device.allocate_pinned(largest_copy);
        } else {
          end.pageable = std::make_unique_for_overwrite<std::uint64_t[]>(copied_words);
        }
      }
      at(Direction::up).on_card = station.device.allocate(largest_copy);
      at(Direction::down).on_card = cuda::patterned(station.workloads, largest_copy, copied_pattern);
      station.workloads.poison(at(Direction::up).on_card.get(), largest_copy);
      station.workloads.finish();
      std::ranges::generate(at(Direction::up).words(), [index = 0U]() mutable { return copied_pattern.word(index++); });
      std::ranges::fill(at(Direction::down).words(), 0);
    }).get();
  }

  [[nodiscard]] Flow flow(Direction direction, Bytes size) {
    return [this, direction, size, entered = false](std::int64_t count) mutable {
      if (!std::exchange(entered, true)) enter();
      const cuda::Device& device = station_.device;
      const End& end = at(direction);
      while (count-- > 0) {
        if (direction == Direction::up) {
          HOSTPACE_CUDA_CALL(device, cuMemcpyHtoDAsync, end.on_card.get(), end.words().data(), size.count,
                             end.stream.get());
        } else {
          HOSTPACE_CUDA_CALL(device, cuMemcpyDtoHAsync, end.words().data(), end.on_card.get(), size.count,
                             end.stream.get());
        }
      }
      HOSTPACE_CUDA_CALL(device, cuStreamSynchronize, end.stream.get());
    };
  }

  /// After the largest copy has been made in each direction.
  void check() {
    check_arrival(station_, at(Direction::up).on_card.get());
    if (!std::ranges::equal(at(Direction::up).words(), at(Direction::down).words()))
      throw cuda::WrongResult{"a download"};
  }

 private:
  struct End {
    cuda::Owned<CUstream> stream;
    cuda::Owned<CUdeviceptr> on_card;
    cuda::Owned<void*> pinned;
    std::unique_ptr<std::uint64_t[]> pageable;

    [[nodiscard]] std::span<std::uint64_t> words() const {
      return {pageable ? pageable.get() : static_cast<std::uint64_t*>(pinned.get()), copied_words};
    }
  };

  End& at(Direction direction) { return ends_.at(static_cast<std::size_t>(direction)); }
  /// For a thread that ends with its job, so the pinning need not be undone.
  void enter() const {
    if (!near_.empty()) host_.pin_thread(near_);
    station_.device.bind();
  }

  Station& station_;
  const Host& host_;
  CpuSet near_;
  std::array<End, 2> ends_;
};

struct Copied {
  std::vector<std::vector<double>> rates;
  /// For each station.
  std::vector<Conditions> conditions;
};

Copied time_copies(std::span<Station* const> stations, const std::vector<Flow>& flows, Bytes size) {
  constexpr double share_for_a_smaller_size = 0.125;
  const Request& request = stations.front()->request;
  const Seconds repeat = request.time * (size == largest_copy ? 1 : share_for_a_smaller_size) / request.repeats;
  Copied copied{.conditions = std::vector<Conditions>(stations.size())};
  copied.rates = run_flows(flows, size, repeat, request.repeats, [&] {
    for (std::size_t index = 0; index < stations.size(); ++index) {
      Station& station = *stations[index];
      sample(station.nvml, copied.conditions[index]);
      // A link that was idle takes a moment to speed up, so the best that is seen counts.
      const auto link = station.nvml ? station.nvml->current_link() : std::nullopt;
      auto& best = station.result.link;
      if (link && (!best || line_gbps(*link) > line_gbps(*best))) best = link;
    }
  });
  return copied;
}

Figure copy_figure(std::string name, std::span<const double> rates, const Conditions& conditions) {
  return {Part::link, std::move(name), "GB/s", estimate_mean(rates), "copies of " + to_text(largest_copy), conditions};
}

}  // namespace

void measure_link(Station& station, const Host& host) {
  for (const bool pinned : {true, false}) {
    const std::string memory = pinned ? "pinned " : "pageable ";
    Route route{station, host, pinned};
    std::vector<Figure> figures;
    for (const Bytes size : copy_sizes) {
      const auto add = [&](const std::string& name, const Copied& copied, std::span<const double> rates) {
        const Figure figure = copy_figure(memory + name, rates, copied.conditions[0]);
        if (size == largest_copy && name != "both") figures.push_back(figure);
        figures.push_back({Part::link, figure.name, figure.unit, figure.estimate, "", figure.conditions, size.count});
      };
      const auto time = [&](const std::vector<Flow>& flows) { return time_copies(std::array{&station}, flows, size); };
      const Copied up = time({route.flow(Direction::up, size)});
      add("up", up, up.rates[0]);
      const Copied down = time({route.flow(Direction::down, size)});
      add("down", down, down.rates[0]);
      const Copied both = time({route.flow(Direction::up, size), route.flow(Direction::down, size)});
      std::vector<double> sums;
      std::ranges::transform(both.rates[0], both.rates[1], std::back_inserter(sums), std::plus{});
      add("both", both, sums);
      if (size != largest_copy || !pinned) continue;
      figures.push_back(copy_figure("pinned up, while down", both.rates[0], both.conditions[0]));
      figures.push_back(copy_figure("pinned down, while up", both.rates[1], both.conditions[0]));
    }
    route.check();
    append(station.result.figures, figures);
  }
}

void measure_links_together(std::span<Station* const> stations, const Host& host) {
  std::deque<Route> routes;
  for (Station* station : stations) routes.emplace_back(*station, host, true);
  const auto time = [&](Direction direction) {
    const auto flows = mapped(routes, [&](Route& route) { return route.flow(direction, largest_copy); });
    return time_copies(stations, flows, largest_copy);
  };
  const Copied up = time(Direction::up);
  const Copied down = time(Direction::down);
  for (std::size_t index = 0; index < stations.size(); ++index) {
    routes[index].check();
    auto& figures = stations[index]->result.figures;
    figures.push_back(copy_figure(together_name, up.rates[index], up.conditions[index]));
    figures.push_back(copy_figure("pinned down, all cards", down.rates[index], down.conditions[index]));
  }
}

void measure_peer_link(Station& from, Station& to) {
  int peers = 0;
  HOSTPACE_CUDA_CALL(from.device, cuDeviceCanAccessPeer, &peers, from.device.handle(), to.device.handle());
  if (peers == 0) return;
  to.device.bind();
  const auto target = to.device.allocate(largest_copy);
  to.workloads.poison(target.get(), largest_copy);
  to.workloads.finish();

  from.device.bind();
  const auto source = cuda::patterned(from.workloads, largest_copy, copied_pattern);
  const Timing timing = [&] {
    // Without access, the driver would stage the copy through the host.
    HOSTPACE_CUDA_CALL(from.device, cuCtxEnablePeerAccess, to.device.context(), 0);
    const cuda::Owned<CUcontext> access{to.device.context(), cuda::api().cuCtxDisablePeerAccess};
    return from.time([&] {
      HOSTPACE_CUDA_CALL(from.device, cuMemcpyDtoDAsync, target.get(), source.get(), largest_copy.count,
                         from.workloads.stream());
    });
  }();
  check_arrival(to, target.get());
  from.result.figures.push_back({Part::link, "peer to " + to.result.bus_id, "GB/s",
                                 timing.rate(static_cast<double>(largest_copy.count)), "each byte counts once",
                                 timing.conditions});
}

}  // namespace hostpace::probe
