#include <fmt/ranges.h>

#include <algorithm>

#include "commands/plan/plan.hpp"
#include "parts/names.hpp"

namespace hostpace {
namespace {

constexpr double notable_slowdown = 1.2;

template <class Holds>
bool any_cell(const Plan& plan, Holds holds) {
  return std::ranges::any_of(plan.result.cells, [&](const CellResult& cell) {
    return cell.has_figures() && holds(cell.config, *plan.origin_of(cell).box);
  });
}

Finding assumed_finding(const Plan& plan) {
  std::set<std::size_t> predicted;
  for (const CellResult& cell : plan.result.cells) {
    if (cell.has_figures()) predicted.insert(plan.origin_of(cell).build);
  }
  std::vector<std::string> parts;
  for (const auto& [assumption, builds] : plan.assumed) {
    const auto names = mapped<std::set>(builds, [&](std::size_t build) { return plan.builds[build].name; });
    parts.push_back(builds == predicted ? assumption : fmt::format("{} (for {})", assumption, fmt::join(names, ", ")));
  }
  return {.kind = "assumed", .text = fmt::format("Assumed: {}.", fmt::join(parts, "; ")), .weight = Weight::premise};
}

/// Such a name is no error, as a paste may come from any machine.
std::vector<Finding> unknown_cpu_findings(const Plan& plan) {
  std::map<std::string, std::set<std::string>> machines_by_cpu;
  for (const Build& build : plan.builds) {
    if (build.cpu == nullptr && build.box.topology && !build.box.topology->cpu.empty())
      machines_by_cpu[build.box.topology->cpu].insert(build.box.name);
  }
  return mapped(machines_by_cpu, [&](const auto& entry) {
    const auto near = mapped(cards::cpus_near(plan.known_cpus, entry.first), &cards::Processor::name);
    return Finding{.kind = "unknown-cpu",
                   .text = fmt::format("The CPU of {}, {}, is not in the catalogue, so its speed is unknown and these "
                                       "rates may be far off. {}Name it with --cpu, or add it with --catalogue.",
                                       fmt::join(entry.second, ", "), in_quotes(entry.first),
                                       near.empty() ? "" : fmt::format("Did you mean {}? ", fmt::join(near, " or "))),
                   .weight = Weight::premise};
  });
}

Finding predicted_finding(const Plan& plan) {
  const bool several_cards = any_cell(plan, [](const Config& config, const Box& box) {
    return config.has_exchanges() || (config.has_copies() && !box.routes.links.empty());
  });
  return {.kind = "predicted",
          .text = fmt::format("Every figure is predicted. The model was checked on one real card{}. To check it on a "
                              "machine of yours, and fit it to that machine:",
                              several_cards ? ", so what several physical cards do to each other is unvalidated" : ""),
          .fix = "hostpace run calibrate --json mine.json\nhostpace plan --calibration mine.json",
          .weight = Weight::warning};
}

}  // namespace

std::optional<Finding> empty_slots_finding(const Plan& plan) {
  std::map<std::pair<std::size_t, std::size_t>, int> most_gpus;
  for (const Plan::Origin& origin : plan.origins) {
    int& most = most_gpus[{origin.job, origin.build}];
    most = std::max(most, origin.asked.config.gpus);
  }
  std::set<std::string> jobs;
  std::map<std::size_t, std::set<std::string>> machines_by_slots;
  for (const auto& [place, gpus] : most_gpus) {
    const Box& box = plan.builds[place.second].box;
    if (gpus >= std::ssize(box.routes.slots)) continue;
    jobs.insert(fmt::format("{} for {}", counted(gpus, "GPU"), plan.jobs[place.first]));
    machines_by_slots[box.routes.slots.size()].insert(box.name);
  }
  if (jobs.empty()) return std::nullopt;
  const auto flags = mapped(machines_by_slots, [](const auto& entry) {
    return fmt::format("--gpus {} to fill {}", entry.first, fmt::join(entry.second, ", "));
  });
  return Finding{.kind = "assumed-gpus",
                 .text = fmt::format("Slots are left empty, as the job's file sets `gpus`: only {}. Give {}.",
                                     fmt::join(jobs, ", "), fmt::join(flags, "; or ")),
                 .weight = Weight::premise};
}

std::optional<Finding> wrong_socket_finding(const Plan& plan) {
  std::map<std::string, std::set<std::string>> machines_by_cpu;
  for (const Build& build : plan.builds) {
    if (!build.wrong_socket) continue;
    machines_by_cpu[fmt::format("{} (socket {})", build.cpu->name, build.cpu->socket)].insert(
        fmt::format("{} ({})", build.box.name, *build.wrong_socket));
  }
  if (machines_by_cpu.empty()) return std::nullopt;
  const auto sentences = mapped(machines_by_cpu, [](const auto& entry) {
    return fmt::format("The {} does not fit {}.", entry.first, fmt::join(entry.second, " or "));
  });
  return Finding{.kind = "wrong-socket",
                 .text = fmt::format("{} Such a box cannot be built; its figures are for a board with the same slots "
                                     "and the right socket.",
                                     fmt::join(sentences, " ")),
                 .weight = Weight::premise};
}

std::vector<Finding> reservations_of(const Plan& plan) {
  std::vector<Finding> findings = unknown_cpu_findings(plan);
  if (any_cell(plan, [](const Config& config, const Box& box) {
        return config.has_exchanges() && ring_in(box, config).path == Ring::Path::host;
      })) {
    findings.push_back(
        {.kind = "no-peer-access",
         .text = "Without peer access, which GeForce cards lack, exchanges pass through the host. Public results "
                 "for that spread widely, so read the range and not only the rate. If your cards have it, put "
                 "`p2p = true` in the machine's description.",
         .weight = Weight::premise});
  }
  if (any_cell(plan, [](const Config& config, const Box& box) {
        return config.has_exchanges() && ring_in(box, config).path == Ring::Path::peer;
      })) {
    findings.push_back(
        {.kind = "peer-access",
         .text = "With peer access, exchanges are taken to go from card to card. Unless all the cards are behind one "
                 "switch, NCCL may need to be told to:",
         .fix = "export NCCL_P2P_LEVEL=SYS",
         .weight = Weight::premise});
  }
  if (any_cell(plan, [](const Config& config, const Box&) {
        return config.driving_threads() > 1 && config.driver != DriverKind::processes && config.launch_work > 0s;
      })) {
    findings.push_back(
        {.kind = "one-process",
         .text = "Several threads of one process launch here. The model counts the driver's locks, but "
                 "no lock of the program's between GPUs: Python's threads do their launch work one at a "
                 "time. Plan a process for each GPU with --driver processes" +
                 std::string{any_cell(plan, [](const Config& config, const Box&) { return config.threads > 1; })
                                 ? "."
                                 : ", and Python's threads with --driver single."},
         .weight = Weight::warning});
  }
  if (any_cell(plan, [](const Config& config, const Box&) {
        return config.passes_lock() || (config.threads > 1 && config.lock_slowdown > 1);
      })) {
    findings.push_back(
        {"python-threads",
         "This job's threads share a lock, such as Python's. Passing it between cores takes time, so the job can "
         "be faster on one core than on many. Beside load such servers are the hardest to predict, "
         "so measure yours with `hostpace try`."});
  }
  if (any_cell(plan, [](const Config& config, const Box&) {
        return config.has_second_thread() && config.lock_slowdown > notable_slowdown;
      })) {
    findings.push_back({"backward-passes",
                        "This job's launches often pass between two threads, which leave their cores idle by turns. So "
                        "it can be faster on one core, or beside other work, than on many idle ones. How much differs "
                        "between hosts, so measure yours with `hostpace try`."});
  }
  if (!plan.assumed.empty()) findings.push_back(assumed_finding(plan));
  findings.push_back(predicted_finding(plan));
  return findings;
}

}  // namespace hostpace
