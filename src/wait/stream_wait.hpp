// Waiting for a GPU's stream. Written once for CUDA and for the emulated card.
#pragma once

#include <concepts>
#include <hostpace/wait.hpp>

#include "wait/sites.hpp"

namespace hostpace::wait {

enum class Progress { running, finished, failed };

/// A mark is a word of host memory that the card writes once the work before it has finished. Reading it costs
/// nothing and takes none of the driver's locks; a query does both.
template <class T>
concept Stream = requires(T stream) {
  { stream.query() } -> std::same_as<Progress>;
  { stream.place_mark() } -> std::same_as<bool>;
  { stream.mark_written() } -> std::same_as<bool>;
};

/// A kernel that faults never writes its mark, so the stream is queried this often as well.
inline constexpr Time fault_check_interval = 2ms;

/// A mark takes about this long to come back even from an idle stream.
inline constexpr Time mark_round_trip = 10us;

/// A query finds an idle stream sooner than a mark does, and is wasted on a busy one. So it is made where it has
/// lately succeeded, and now and then where waits are so short that it might.
inline bool may_be_idle(const History& history) {
  constexpr unsigned waits_per_try = 7;
  static thread_local unsigned waits = 0;
  const auto first = history.window_after({});
  return !first || first->first() == Time{} || (first->first() < mark_round_trip && ++waits % waits_per_try == 0);
}

template <class Query>
Progress await_query(Query query, const void* site) {
  Progress progress = Progress::running;
  wait_until([&] { return (progress = query()) != Progress::running; }, site);
  return progress;
}

template <Stream T>
Progress await_stream(T& stream, const void* site) {
  const auto query = [&] { return stream.query(); };
  History& history = history_of(site);
  if (const Progress progress = may_be_idle(history) ? query() : Progress::running; progress != Progress::running) {
    history.record_end({}, std::nullopt);
    return progress;
  }
  if (!stream.place_mark()) return await_query(query, site);

  Time next_check = now() + fault_check_interval;
  return await_query(
      [&] {
        if (stream.mark_written()) return Progress::finished;
        const Time time = now();
        if (time < next_check) return Progress::running;
        next_check = time + fault_check_interval;
        return query();
      },
      site);
}

}  // namespace hostpace::wait
