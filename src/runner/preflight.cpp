#include "runner/preflight.hpp"

#include <algorithm>

#include "input/error.hpp"
#include "system/placement.hpp"
#include "system/quota.hpp"
#include "topology/routes.hpp"

namespace hostpace {
namespace {

// Without a card, a run looks at a box of up to this many GPUs.
constexpr int usual_gpus = 4;

// Buffers may take this share of the memory that is free.
constexpr double most_memory_share = 0.5;

std::optional<double> own_quota() { return quota_in_force({}, cpu_cgroups({})); }

void check_size(const Bench& bench, const Config& config, std::optional<Bytes> free) {
  if (config.cores > std::ssize(bench.host.cpus())) {
    throw InputError(
        "--cores {} is more than the {} that this process may use ({}); give {} or fewer, or `cpus` for all",
        config.cores, counted(std::ssize(bench.host.cpus()), "CPU"), cpu_list(bench.host.allowed()),
        bench.host.cpus().size());
  }
  const bool has_buffers = bench.backend.kind() == BackendKind::cuda || config.host_memory == HostMemory::pageable;
  const Bytes buffer = std::max(config.upload, config.download);
  if (has_buffers && free &&
      static_cast<double>(buffer.count) * config.gpus > static_cast<double>(free->count) * most_memory_share) {
    throw InputError(
        "{} with {} each would take over half of the {} MiB of memory that is free here; lower --upload, --download or "
        "--gpus",
        counted(config.gpus, "worker"), to_text(buffer), free->count >> 20);
  }
}

std::optional<std::string> refusal_of(const Bench& bench, const Config& config,
                                      std::map<double, std::optional<std::string>>& quotas_tried) {
  if (auto reason = bench.backend.refusal(config)) return reason;
  if (config.pin == Pin::far && !has_far_cpus(bench.host.cpus(), near_cpus(bench, config.gpus))) {
    return "--pin far needs real GPUs and a CPU on another NUMA node, and no CPU here is far from a GPU";
  }
  if (config.quota > 0 && !quotas_tried.contains(config.quota))
    quotas_tried[config.quota] = quota_refusal(config.quota);
  return value_in(quotas_tried, config.quota);
}

}  // namespace

Capacity capacity_of(const Bench& bench) {
  const int cpus = cpu_budget(static_cast<int>(bench.host.cpus().size()), own_quota());
  const auto imitated = bench.backend.imitated();
  const auto cards = imitated ? imitated->gpus : static_cast<int>(bench.backend.cards().size());
  return {.cards = cards > 0 ? cards : std::min(cpus, usual_gpus), .cpus = cpus};
}

MachineRecord record_machine(const Bench& bench) {
  MachineRecord machine{.cpu = bench.host.cpu_model(),
                        .kernel = kernel_release(),
                        .cpus = static_cast<int>(bench.host.cpus().size()),
                        .quota = own_quota(),
                        .details = {{"backend", bench.backend.description()}}};
  for (const Card& card : bench.backend.cards()) machine.gpus.push_back(card.name);
  if (const auto imitated = bench.backend.imitated()) machine.details[imitated_links] = imitated->name;
  return machine;
}

void check_cells(const Bench& bench, std::vector<CellResult>& cells) {
  const auto free = free_memory({});
  for (const CellResult& cell : cells) check_size(bench, cell.config, free);

  std::map<double, std::optional<std::string>> quotas_tried;
  for (CellResult& cell : cells) {
    const auto reason = refusal_of(bench, cell.config, quotas_tried);
    cell.source = bench.backend.source(cell.config);
    cell.refused = reason.has_value();
    cell.error = reason.value_or("");
  }
  if (std::ranges::all_of(cells, &CellResult::refused)) {
    throw InputError("{}", cells.empty() ? "there are no cells to run" : cells.front().error);
  }
}

Result prepare_result(const Bench& bench, const Experiment& experiment) {
  Result result{
      .about = experiment.about, .machine = record_machine(bench), .settings = experiment.settings, .complete = false};
  result.settings.backend = bench.backend.kind();
  for (auto& [sweep, config] : expand(experiment, capacity_of(bench))) {
    result.cells.push_back({.sweep = std::move(sweep), .config = std::move(config)});
  }
  guard_secrets(result);
  check_cells(bench, result.cells);
  return result;
}

}  // namespace hostpace
