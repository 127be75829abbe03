// A comparison in every format, and the catalogue as a list.
#include <fmt/format.h>

#include "commands/compare/comparison.hpp"

namespace hostpace::cards {
namespace {

const char* figures_from(const Spec& card) { return card.probed ? "probe" : "paper"; }

std::string work_text(const Workload& work) {
  return work.model ? fmt::format("{} ({})", work.name, to_text(*work.model)) : work.name;
}

std::string verdict(const Comparison& comparison) {
  const Estimate& speedup = comparison.speedup;
  return fmt::format("{} to {}, on {}: {}x as fast ({}; 95% interval {} to {}){}. Core counts would say {}x.",
                     comparison.from.card.name, comparison.to.card.name, work_text(comparison.workload),
                     rounded(speedup.value), name_of(comparison.source), rounded(speedup.low), rounded(speedup.high),
                     speedup.low <= 1 && speedup.high >= 1 ? ", which is no clear difference" : "",
                     rounded(comparison.core_ratio()));
}

Table sides_table(const Comparison& comparison) {
  Table table{{{""}, {comparison.from.card.name, true}, {comparison.to.card.name, true}, {"ratio", true}}};
  const auto add_text = [&](const char* title, auto text) {
    table.rows.push_back({title, text(comparison.from), text(comparison.to), ""});
  };
  const auto add = [&](const char* title, auto number) {
    const double from = number(comparison.from);
    const double to = number(comparison.to);
    const auto text = [](double value) { return value > 0 ? rounded(value) : "none"; };
    if (from > 0 || to > 0)
      table.rows.push_back({title, text(from), text(to), from > 0 && to > 0 ? rounded(to / from) : ""});
  };
  const auto add_ceiling = [&](const char* title, double Ceilings::* ceiling, double unit) {
    add(title, [=](const Side& side) { return side.cost.ceilings.*ceiling / unit; });
  };
  add_text("limited most by", [](const Side& side) { return side.cost.limiter; });
  if (comparison.workload.is_kernel)
    add_text("least time", [](const Side& side) { return rounded(Seconds{side.cost.time}); });
  add_text("rates are", [](const Side& side) { return side.card.probed ? "probed" : "predicted"; });
  add("CUDA cores", [](const Side& side) { return side.cores(); });
  add_ceiling("sustained MHz", &Ceilings::mhz, 1);
  add_ceiling("memory GB/s", &Ceilings::memory, 1e9);
  add_ceiling("fp32 GFLOP/s", &Ceilings::fp32, 1e9);
  add_ceiling("fp64 GFLOP/s", &Ceilings::fp64, 1e9);
  add_ceiling("int32 Gop/s", &Ceilings::int32, 1e9);
  add_ceiling("tf32 tensor GFLOP/s", &Ceilings::tf32, 1e9);
  add_ceiling("fp16 tensor GFLOP/s", &Ceilings::fp16, 1e9);
  add_ceiling("bf16 tensor GFLOP/s", &Ceilings::bf16, 1e9);
  add_ceiling("fp8 tensor GFLOP/s", &Ceilings::fp8, 1e9);
  add("cache MiB", [](const Side& side) { return side.card.l2_mib; });
  add("memory GiB", [](const Side& side) { return side.card.gib; });
  return table;
}

Json side_json(const Side& side, bool is_kernel) {
  return {{"name", side.card.name},
          {"figures_from", figures_from(side.card)},
          {"limiter", side.cost.limiter},
          {"least_time_us", is_kernel ? Json(side.cost.time * 1e6) : Json{}},
          {"cores", std::lround(side.cores())},
          {"sustained_mhz", side.cost.ceilings.mhz},
          {"memory_gbps", side.cost.ceilings.memory / 1e9},
          {"memory_gib", side.card.gib}};
}

Json model_json(const LanguageModel& model) {
  return {{"parameters", std::llround(model.parameters)},
          {"weights", name_of(model.weights)},
          {"bytes", std::llround(model.bytes)}};
}

Json host_json(const HostEffect& host) {
  return {{"source", name_of(Source::predicted)}, {"speedup", host.speedup},
          {"gain_eaten", or_null(host.eaten)},    {"kernel_us", Microseconds{host.step.kernel}.count()},
          {"from_gpu_busy", host.from_busy},      {"to_gpu_busy", host.to_busy}};
}

Table comparison_spreadsheet(const Comparison& comparison) {
  const auto number = [](double value) { return fmt::format("{:.6g}", value); };
  const Estimate& speedup = comparison.speedup;
  return {{{"source"},
           {"from"},
           {"to"},
           {"workload"},
           {"speedup", true},
           {"low", true},
           {"high", true},
           {"core_ratio", true},
           {"from_limiter"},
           {"to_limiter"},
           {"host_speedup", true},
           {"model"}},
          {{name_of(comparison.source), comparison.from.card.name, comparison.to.card.name, comparison.workload.name,
            number(speedup.value), number(speedup.low), number(speedup.high), number(comparison.core_ratio()),
            comparison.from.cost.limiter, comparison.to.cost.limiter,
            comparison.host ? number(comparison.host->speedup.value) : "",
            comparison.workload.model ? to_text(*comparison.workload.model) : ""}}};
}

Json comparison_json(const Comparison& comparison) {
  return {{"source", name_of(comparison.source)},
          {"workload", comparison.workload.name},
          {"model", or_null(comparison.workload.model, model_json)},
          {"speedup", comparison.speedup},
          {"core_ratio", comparison.core_ratio()},
          {"from", side_json(comparison.from, comparison.workload.is_kernel)},
          {"to", side_json(comparison.to, comparison.workload.is_kernel)},
          {"host", or_null(comparison.host, host_json)}};
}

}  // namespace

Answer comparison_answer(const Comparison& comparison) {
  Document document{.title = "One card against another",
                    .sources = {comparison.source},
                    .findings = comparison.findings,
                    .sections = {{"The two cards", sides_table(comparison)}}};
  document.findings.insert(document.findings.begin(),
                           {.kind = "verdict", .text = verdict(comparison), .cause = Cause::gpu});
  return {FileKind::compare, [&] { return comparison_json(comparison); },
          [&] { return comparison_spreadsheet(comparison); }, std::move(document)};
}

std::string cards_for_terminal(const Catalogue& catalogue) {
  Table table{{{"card"},
               {"architecture", true},
               {"SMs", true},
               {"MHz", true},
               {"GiB", true},
               {"GB/s", true},
               {"W", true},
               {"link"},
               {"peer access"},
               {"NVLink GB/s", true}}};
  for (const Spec& card : catalogue.cards) {
    auto& row = table.rows.emplace_back(std::vector{card.name, card.capability});
    for (const double value : {card.sms, card.mhz, card.gib, card.gbps, card.watts})
      row.push_back(fmt::format("{:g}", value));
    row.insert(row.end(), {to_text(card.link), card.p2p ? "yes" : "no",
                           card.nvlink_gbps > 0 ? fmt::format("{:g}", card.nvlink_gbps) : ""});
  }
  return terminal_table(table);
}

std::string cpus_for_terminal(const Catalogue& catalogue) {
  Table table{{{"CPU"}, {"socket"}, {"cores", true}, {"threads", true}, {"one thread's speed", true}, {""}}};
  for (const Processor& cpu : catalogue.cpus) {
    table.rows.push_back({cpu.name, cpu.socket, std::to_string(cpu.cores), std::to_string(cpu.threads),
                          fmt::format("{:g}", cpu.speed), cpu.rough ? "rough" : ""});
  }
  return terminal_table(table);
}

}  // namespace hostpace::cards
