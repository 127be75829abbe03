#include "output/job_views.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "findings/job_needs.hpp"
#include "job/preload.hpp"
#include "output/result_views.hpp"

namespace hostpace {
namespace {

// A smaller share of GPU time gets no column.
constexpr double least_shown_share = 0.005;
constexpr std::array gpu_counts{1, 4, 8};

std::string part_name(Cause cause) { return cause == Cause::gpu ? "between kernels" : name_of(cause); }

std::vector<Cause> causes_shown(const JobTime& time) {
  std::vector<Cause> causes;
  for (const auto& [cause, mean] : time.losses) {
    const auto shows = [&, shown = cause](const CardTime& card) {
      return value_in(card.losses, shown) >= least_shown_share;
    };
    if (std::ranges::any_of(time.cards, shows)) causes.push_back(cause);
  }
  std::ranges::stable_sort(causes, std::greater{}, [&](Cause cause) { return time.losses.at(cause); });
  return causes;
}

Table gpu_time_table(const JobTime& time) {
  const auto causes = causes_shown(time);
  Table table{{{"GPU"}, {"kernels", true}}};
  for (const Cause cause : causes) table.columns.push_back({part_name(cause), true});
  for (const CardTime& card : time.cards) {
    auto& row = table.rows.emplace_back(std::vector{card.bus_id, percent(card.busy)});
    for (const Cause cause : causes) row.push_back(percent(value_in(card.losses, cause)));
  }
  return table;
}

Bars gpu_time_bars(const JobProfile& profile) {
  Bars bars{.title = "Where GPU time goes", .unit = "%"};
  for (const CardTime& card : profile.time.cards) {
    Bars::Bar& bar = bars.bars.emplace_back(Bars::Bar{card.bus_id, source_of(profile.usual)});
    bar.parts.push_back({"kernels", {card.busy * 100}, Tone::good});
    for (const Cause cause : causes_shown(profile.time))
      bar.parts.push_back(
          {part_name(cause), {value_in(card.losses, cause) * 100}, cause == Cause::gpu ? Tone::quiet : Tone::plain});
  }
  return bars;
}

Chart speed_against_cores(const Result& result) {
  Chart::Series series{"the job", result.cells.front().source, Chart::Series::Style::line};
  for (const CellResult& cell : result.cells) {
    if (cell.has_figures() && cell.config.wait == WaitMode::automatic)
      series.points.push_back({1.0 * cell.config.cores, cell[Metric::steps_per_s], counted(cell.config.cores, "core")});
  }
  std::ranges::sort(series.points, {}, &Chart::Point::x);
  Chart chart{.title = "Speed against cores", .x = {"cores"}, .y = {"steps/s"}, .series = {series}};
  for (const Chart::Point& point : series.points) chart.x.ticks[point.x] = fmt::format("{}", point.x);
  return chart;
}

Table rank_table(const JobTime& time) {
  Table table{{{"process"},
               {"steps/s", true},
               {"working", true},
               {"waiting for GPU", true},
               {"asleep", true},
               {"queued", true},
               {"loaders", true},
               {"their CPUs", true},
               {""}}};
  for (std::size_t index = 0; index < time.ranks.size(); ++index) {
    const RankTime& rank = time.ranks[index];
    table.rows.push_back({std::to_string(rank.id), rounded(rank.rate), percent(std::min(rank.working_cores, 1.0)),
                          percent(rank.waiting), percent(rank.asleep), percent(rank.queued),
                          std::to_string(rank.loaders.count), rounded(rank.loaders.cpu_cores),
                          index == time.slowest ? "slowest" : ""});
  }
  return table;
}

Table needs_table(const JobNeeds& needs) {
  Table table{
      {{"GPUs", true}, {"cores", true}, {"with a wait that sleeps", true}, {"link of each"}, {"GB/s in all", true}}};
  for (const int gpus : gpu_counts) {
    table.rows.push_back({std::to_string(gpus), std::to_string(whole_cores(needs.cores, gpus)),
                          std::to_string(whole_cores(needs.cores_if_sleeping, gpus)),
                          needs.link ? to_text(*needs.link) : "the fastest", rounded(needs.gbps * gpus)});
  }
  return table;
}

Json job_losses_json(const Losses& losses) {
  Json json = Json::object();
  for (const auto& [cause, share] : losses) {
    if (share > 0) json[name_of(cause)] = share;
  }
  return json;
}

Json rank_json(const Rank& rank, const RankTime& time) {
  const StepCounts& counts = rank.counts;
  const double steps = counts.steps;
  const GpuTime& gpu = rank.cards.begin()->second;
  return {{"id", time.id},
          {"steps_per_s", time.rate},
          {"steps", counts.steps},
          {"window_s", {Seconds{counts.start}.count(), Seconds{counts.start + counts.length}.count()}},
          {"working_cores", time.working_cores},
          {"waiting", time.waiting},
          {"asleep", time.asleep},
          {"queued", time.queued},
          {"loaders", time.loaders.count},
          {"loader_cores", time.loaders.cpu_cores},
          {"step",
           {{"launches", counts.launches / steps},
            {"graphs", counts.graphs / steps},
            {"waits", counts.waits / steps},
            {"kernels", gpu.kernel_count},
            {"kernel_us", Microseconds{gpu.kernels}.count()},
            {"copy_us", Microseconds{gpu.copying}.count()},
            {"upload_bytes", counts.uploaded / steps},
            {"download_bytes", counts.downloaded / steps},
            {"pageable_bytes", counts.pageable / steps},
            {"exchanges", counts.exchanges / steps},
            {"exchanged_bytes", counts.exchanged / steps}}}};
}

Json profile_json(const JobProfile& profile, const Result& result) {
  const JobTime& time = profile.time;
  Json json{{"source", name_of(source_of(profile.usual))},
            {"steady", profile.was_steady},
            {"steps_per_s", profile.usual.rate()},
            {"gpu_busy", time.busy},
            {"gpu_busy_from", name_of(busy_method(profile.usual))},
            {"losses", job_losses_json(time.losses)}};
  for (const CardTime& card : time.cards) {
    Json& entry = json["gpus"].emplace_back(
        Json{{"bus_id", card.bus_id}, {"gpu_busy", card.busy}, {"losses", job_losses_json(card.losses)}});
    if (profile.usual.utilisation.contains(card.bus_id))
      entry["utilisation"] = profile.usual.utilisation.at(card.bus_id);
  }
  for (std::size_t index = 0; index < time.ranks.size(); ++index)
    json["ranks"].push_back(rank_json(profile.usual.ranks[index], time.ranks[index]));
  if (time.slowest) json["slowest_rank"] = time.ranks[*time.slowest].id;
  if (result.kind != FileKind::advise || profile.was_brief) return json;
  const JobNeeds needs = needs_of(profile, result.cells);
  for (const int gpus : gpu_counts) {
    json["needs"].push_back(
        {{"source", name_of(gpus == 1 && needs.cores_were_tried ? Source::measured : Source::predicted)},
         {"gpus", gpus},
         {"cores", whole_cores(needs.cores, gpus)},
         {"link", needs.link ? Json(to_text(*needs.link)) : Json()}});
  }
  return json;
}

/// "The job makes 14.2 steps/s. A step has 1020 launches, 1 wait."
std::string job_line(const JobProfile& profile) {
  const StepCounts& counts = profile.usual.ranks.front().counts;
  const auto each = [&](double sum) { return std::lround(sum / counts.steps); };
  std::vector parts{fmt::format("{} launch{}", each(counts.launches), each(counts.launches) == 1 ? "" : "es"),
                    each(counts.waits) > 0 || counts.waits == 0
                        ? counted(each(counts.waits), "wait")
                        : fmt::format("a wait once in {} steps", std::lround(counts.steps / counts.waits))};
  if (const double megabytes = counts.copied() / counts.steps / 1e6; megabytes >= 0.1)
    parts.push_back(rounded(megabytes) + " MB of copies");
  if (each(counts.exchanges) > 0) parts.push_back(counted(each(counts.exchanges), "exchange"));
  const std::size_t ranks = profile.usual.ranks.size();
  return fmt::format(
      "The job makes {} steps/s{}. A step has {}.", rounded(profile.usual.rate() / static_cast<double>(ranks)),
      ranks > 1 ? fmt::format(" in each of {} ranks{}", ranks, profile.time.in_lockstep ? "" : ", on average") : "",
      fmt::join(parts, ", "));
}

}  // namespace

Answer job_answer(const Result& result, const JobProfile& profile, Document document,
                  const std::vector<std::string>& command) {
  document.lead.push_back(job_line(profile));
  document.sources.insert(source_of(profile.usual));
  document.command = shell_line(command);
  for (const OtherProgram& other : profile.usual.seen.neighbours)
    document.withheld.add(fmt::format("{} ({})", other.name, other.id), "PROGRAM");
  for (const CellResult& cell : result.cells) {
    // After how a run ended comes the last line that it printed.
    if (const auto end = cell.error.find("was: "); end != std::string::npos)
      document.withheld.add(cell.error.substr(end + std::strlen("was: ")), "OUTPUT");
  }
  Answer answer = result_answer(result, std::move(document));
  answer.fields = [&, fields = answer.fields] {
    Json json = fields();
    json["job"] = profile_json(profile, result);
    return json;
  };
  return answer;
}

Document job_advice_document(const Result& result, const JobProfile& profile) {
  Document document = result_document(result);
  document.title = "Why the job's GPUs idle";
  for (Section& section : document.sections) section.detail = true;
  std::vector<Section> own{
      {fmt::format("Where GPU time goes ({})", method_text(busy_method(profile.usual))), gpu_time_table(profile.time)}};
  if (!profile.was_brief) {
    own.push_back({.heading = "Ranks", .table = rank_table(profile.time), .detail = profile.time.ranks.size() == 1});
    own.push_back({.heading = "What it needs (predicted)",
                   .table = needs_table(needs_of(profile, result.cells)),
                   .detail = true});
  }
  document.sections.insert(document.sections.begin(), own.begin(), own.end());
  document.charts = {gpu_time_bars(profile)};
  if (Chart chart = speed_against_cores(result); chart.series[0].points.size() > 1) document.charts.emplace_back(chart);
  return document;
}

}  // namespace hostpace
