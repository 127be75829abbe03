#include <fmt/ranges.h>

#include "commands/watch/watched.hpp"
#include "findings/shortage.hpp"

namespace hostpace {
namespace {

// A terminal lists up to this many threads without --all.
constexpr std::size_t most_threads_shown = 6;

std::string percent_if_known(std::optional<double> share) { return share ? percent(std::min(*share, 1.0)) : "?"; }

std::vector<std::string> heading_lines(const Watched& watched) {
  const Observation& seen = watched.seen;
  std::vector lines{
      fmt::format("Process {} ({}){}, measured for {}{}", seen.root().id, seen.root().name,
                  seen.processes.size() > 1 ? " and " + counted(std::ssize(seen.processes) - 1, "descendant") : "",
                  rounded(seen.length), seen.ended ? ", until it ended" : ""),
      fmt::format("CPUs {}, of which it used {} and other work {}{}; {}", cpu_list(seen.allowed),
                  rounded(seen.cpu_cores()), rounded(seen.others_on(seen.allowed)),
                  seen.neighbours.empty() ? "" : ": " + neighbour_names(seen),
                  seen.quota ? fmt::format("a quota of {} cores, used up in {} of its periods", rounded(*seen.quota),
                                           percent_if_known(seen.throttled_share))
                             : "no quota")};
  if (watched.around.cards.empty()) lines.push_back("GPU unknown: " + watched.why_no_cards);
  return lines;
}

Table process_table(const Watched& watched) {
  Table table{{{"process"},
               {"name"},
               {"GPU"},
               {"GPU busy", true},
               {"CPUs used", true},
               {"queued", true},
               {"on storage", true},
               {"may use"}}};
  for (const WatchedRank& rank : watched.ranks) {
    const ProcessActivity& process = watched.process_of(rank);
    table.rows.push_back({std::to_string(rank.id), process.name, fmt::format("{}", fmt::join(rank.cards, " ")),
                          percent_if_known(watched.gpu_use(rank)), rounded(process.cpu_cores),
                          percent_if_known(process.threads.empty() ? process.queued : process.threads.front().queued),
                          percent(process.on_storage), cpu_list(process.allowed)});
    const Loaders loaders = watched.loaders_of(rank);
    if (!loaders.are_processes) continue;
    table.rows.push_back({"", "its " + counted(loaders.count, "loader"), "", "", rounded(loaders.own_cores),
                          percent_if_known(loaders.queued / loaders.count), percent_if_known(loaders.on_storage),
                          cpu_list(loaders.allowed)});
  }
  return table;
}

struct BusyThread {
  const ProcessActivity* process;
  const ThreadActivity* thread;
  std::optional<double> far_share;
};

/// Of the whole job, the most demanding first.
std::vector<BusyThread> busy_threads(const Watched& watched) {
  std::vector<BusyThread> busy;
  for (const ProcessActivity& process : watched.seen.processes) {
    const auto rank = std::ranges::find(watched.ranks, process.id, &WatchedRank::id);
    for (const ThreadActivity& thread : process.threads) {
      if (thread.demand() < least_busy_demand) continue;
      busy.push_back(
          {&process, &thread, rank != watched.ranks.end() ? watched.far_share(*rank, thread) : std::nullopt});
    }
  }
  std::ranges::stable_sort(busy, std::greater{}, [](const BusyThread& one) { return one.thread->demand(); });
  return busy;
}

Table thread_table(const Watched& watched) {
  Table table{{{"thread"},
               {"process"},
               {"name"},
               {"CPU", true},
               {"in kernel", true},
               {"queued", true},
               {"sleeps/s", true},
               {"preempted/s", true},
               {"may use"},
               {"far from GPU", true}}};
  for (const auto& [process, thread, far_share] : busy_threads(watched)) {
    table.rows.push_back({std::to_string(thread->id), std::to_string(process->id), thread->name,
                          percent_if_known(thread->cpu_cores), percent(thread->system_share),
                          percent_if_known(thread->queued), rounded(thread->sleeps_per_s),
                          rounded(thread->preemptions_per_s), cpu_list(thread->allowed), percent_if_known(far_share)});
  }
  return table;
}

Json activity_json(const Activity& activity) {
  return {{"id", activity.id},
          {"name", activity.name},
          {"cpu_cores", activity.cpu_cores},
          {"system_share", activity.system_share},
          {"queued", or_null(activity.queued)},
          {"sleeps_per_s", activity.sleeps_per_s},
          {"preemptions_per_s", activity.preemptions_per_s},
          {"on_storage", activity.on_storage},
          {"cpus", cpu_list(activity.allowed)}};
}

Json watched_json(const Watched& watched) {
  const Observation& seen = watched.seen;
  Json json{{"source", "measured"},          {"seconds", seen.length.count()},
            {"ended", seen.ended},           {"process", activity_json(seen.root())},
            {"cpu_cores", seen.cpu_cores()}, {"others_cores", seen.others_on(seen.allowed)},
            {"quota", or_null(seen.quota)},  {"throttled_share", or_null(seen.throttled_share)},
            {"ranks", Json::array()},        {"threads", Json::array()},
            {"neighbours", Json::array()},   {"gpus", Json::array()}};
  for (const WatchedRank& rank : watched.ranks) {
    Json& entry = json["ranks"].emplace_back(activity_json(watched.process_of(rank)));
    entry["gpus"] = rank.cards;
    entry["loaders"] = Json::array();
    for (const ProcessActivity* loader : seen.loaders_of(rank.id, watched.rank_ids()))
      entry["loaders"].push_back(activity_json(*loader));
  }
  if (const WatchedRank* slowest = watched.slowest()) json["slowest_rank"] = slowest->id;
  for (const auto& [process, thread, far_share] : busy_threads(watched)) {
    json["threads"]
        .emplace_back(activity_json(*thread))
        .update({{"process", process->id}, {"far_share", or_null(far_share)}});
  }
  for (const OtherProgram& other : seen.neighbours)
    json["neighbours"].push_back({{"id", other.id}, {"name", other.name}, {"cpu_cores", other.cpu_cores}});
  for (const auto& [bus_id, card] : watched.around.cards) {
    json["gpus"].push_back(
        {{"bus_id", bus_id},
         {"name", card.name},
         {"cpus", card.near.empty() ? Json() : Json(cpu_list(card.near))},
         {"utilisation", watched.utilisation.contains(bus_id) ? Json(watched.utilisation.at(bus_id)) : Json()},
         {"other_processes", card.other_processes}});
  }
  return json;
}

}  // namespace

Answer watch_answer(const Watched& watched) {
  Document document{.title = "What the job does with its CPUs",
                    .lead = heading_lines(watched),
                    .sources = {Source::measured},
                    .findings = diagnose(watched),
                    .sections = {{"Ranks and their loaders", process_table(watched)}}};
  if (Table threads = thread_table(watched); !threads.rows.empty()) {
    const bool many = threads.rows.size() > most_threads_shown;
    document.sections.push_back({.heading = "Busy threads", .table = std::move(threads), .detail = many});
  }
  for (const OtherProgram& other : watched.seen.neighbours)
    document.withheld.add(fmt::format("{} ({})", other.name, other.id), "PROGRAM");
  return {.kind = FileKind::watch,
          .fields = [&] { return watched_json(watched); },
          .spreadsheet = [&] { return thread_table(watched); },
          .document = std::move(document),
          .others = {{"save", situation_experiment(watched)}}};
}

}  // namespace hostpace
