#include "output/topology_views.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "output/result_views.hpp"
#include "topology/pinning.hpp"

namespace hostpace {
namespace {

// A wider matrix does not fit a terminal; the JSON has it.
constexpr std::size_t widest_link_matrix = 16;

std::string gpu_title(const Gpu& gpu) { return gpu.number ? fmt::format("GPU{}", *gpu.number) : "GPU"; }

const std::array part_kinds{"machine", "package", "numa-node", "host-bridge", "chipset", "switch", "gpu", "other-gpu"};

std::string cpus_text(const Topology& topology, const CpuSet& cpus) {
  std::set<int> cores;
  for (const Cpu& cpu : topology.cpus) {
    if (cpus.contains(cpu.number)) cores.insert(cpu.core);
  }
  return (cores.empty() ? "" : counted(std::ssize(cores), "core") + ", ") + "CPUs " + cpu_list(cpus);
}

/// `gpus` are those at or below the part.
TopologyRecord::Box box_of(const Topology& topology, std::size_t index, int gpus, int depth) {
  const Part& part = topology.parts[index];
  std::string title = part.name;
  std::vector<std::string> facts;
  if (!part.cpus.empty() && part.cpus != topology.parts[part.parent].cpus)
    facts.push_back(cpus_text(topology, part.cpus));
  if (part.link) facts.push_back(to_text(*part.link));
  if (part.gbps) facts.push_back(rounded(*part.gbps) + (part.may_be_idle ? " GB/s, perhaps idle" : " GB/s"));
  if (part.is_hub() && gpus > 1) facts.push_back(fmt::format("uplink SHARED by {} GPUs", gpus));
  if (part.kind == Part::Kind::other_gpu) facts.emplace_back("not NVIDIA");
  if (part.kind == Part::Kind::gpu) {
    const Gpu& gpu = *std::ranges::find(topology.gpus, index, &Gpu::part);
    title = trimmed(fmt::format("{} {}{}", gpu_title(gpu), gpu.bus_id ? *gpu.bus_id + " " : "", part.name));
    if (gpu.cuda_device) facts.push_back(fmt::format("CUDA device {}", *gpu.cuda_device));
    const auto seen = [](const Gpu& each) { return each.number || each.cuda_device; };
    if (!seen(gpu) && std::ranges::any_of(topology.gpus, seen)) facts.emplace_back("hidden from this process");
  }
  return {depth, part_kinds.at(static_cast<std::size_t>(part.kind)), title, joined(facts)};
}

std::string topology_summary(const Topology& topology) {
  std::vector<std::string> counts;
  for (const auto& [count, noun] : {std::pair{topology.packages, "package"},
                                    {topology.numa_nodes, "NUMA node"},
                                    {topology.cores, "core"},
                                    {topology.pus, "CPU"}}) {
    if (count) counts.push_back(counted(*count, noun));
  }
  counts.push_back(topology.gpus.empty() ? "no NVIDIA GPU" : counted(std::ssize(topology.gpus), "GPU"));
  return joined(counts);
}

std::string p2p_text(const Topology& topology) {
  if (const auto all = topology.p2p(); all == true) return "Peer access: between all GPUs.";
  if (topology.stated_p2p.empty()) return "";
  std::vector<std::string> pairs;
  for (std::size_t a = 0; a < topology.gpus.size(); ++a) {
    for (std::size_t b = a + 1; b < topology.gpus.size(); ++b) {
      if (topology.p2p(a, b) == true) pairs.push_back(gpu_title(topology.gpus[a]) + "-" + gpu_title(topology.gpus[b]));
    }
  }
  if (pairs.empty()) return "No peer access: exchanges between GPUs go through the host's memory.";
  return fmt::format("Peer access: only {}.", fmt::join(pairs, ", "));
}

Table link_matrix(const Topology& topology) {
  if (topology.gpus.size() < 2 || topology.gpus.size() > widest_link_matrix) return {};
  Table table{.columns = {{""}}};
  for (const Gpu& gpu : topology.gpus) {
    auto& row = table.rows.emplace_back(std::vector{gpu_title(gpu)});
    table.columns.push_back({row.front()});
    for (const std::string& label : topology.links[table.rows.size() - 1]) row.push_back(label.empty() ? "?" : label);
  }
  return table;
}

Finding topology_verdict(const Topology& topology) {
  const auto below = topology.gpus_below();
  const auto sharing = std::ranges::count_if(topology.gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(topology.ancestors(gpu.part),
                               [&](std::size_t above) { return topology.parts[above].is_hub() && below[above] > 1; });
  });
  return {"verdict", fmt::format("{} has {}.{}", topology.name, topology_summary(topology),
                                 sharing > 0 ? fmt::format(" {} of the GPUs share an uplink with another, so they "
                                                           "slow each other's copies.",
                                                           sharing)
                                             : "")};
}

std::vector<std::string> topology_notes(const Topology& topology) {
  std::vector<std::string> notes = topology.notes;
  if (std::ranges::any_of(topology.parts, &Part::may_be_idle)) {
    notes.emplace_back(
        "A link drops to generation 1 or 2 while its card is idle, so a rate marked so is no sign of a fault. "
        "`hostpace probe` measures it under load.");
  }
  const auto shares = worker_cpus(topology);
  for (std::size_t index = 0; index < shares.size(); ++index) {
    const Gpu& gpu = topology.gpus[index];
    if (gpu.number && !gpu.cpus.empty() && shares[index].empty())
      notes.push_back(fmt::format("{}: none of its CPUs may be used here, so it has no pinning.", gpu_title(gpu)));
  }
  return notes;
}

Json topology_fields(const Topology& topology) {
  Json gpus = Json::array();
  const auto shares = worker_cpus(topology);
  const auto below = topology.gpus_below();
  for (const Gpu& gpu : topology.gpus) {
    const Part& part = topology.parts[gpu.part];
    const CpuSet& share = shares[gpus.size()];
    Json uplinks = Json::array();
    for (const std::size_t above : topology.ancestors(gpu.part)) {
      const Part& hub = topology.parts[above];
      if (hub.is_hub())
        uplinks.push_back({{"name", hub.name}, {"link_gbps", or_null(hub.gbps)}, {"gpus", below[above]}});
    }
    gpus.push_back({{"bus_id", or_null(gpu.bus_id)},
                    {"cpus", or_null(cpu_list(gpu.cpus))},
                    {"link_gbps", or_null(part.gbps)},
                    {"link_may_be_idle", part.may_be_idle},
                    {"name", or_null(part.name)},
                    {"number", or_null(gpu.number)},
                    {"cuda_device", or_null(gpu.cuda_device)},
                    {"numa_node", or_null(gpu.numa_node)},
                    {"uplinks", std::move(uplinks)},
                    {"numactl", share.empty() ? Json() : Json(numactl_line(gpu, share))},
                    {"taskset", share.empty() ? Json() : Json(taskset_line(gpu, share))}});
  }
  Json peers = Json::array();
  for (std::size_t a = 0; a < topology.gpus.size(); ++a) {
    Json& row = peers.emplace_back(Json::array());
    for (std::size_t b = 0; b < topology.gpus.size(); ++b) row.push_back(a == b ? Json() : or_null(topology.p2p(a, b)));
  }
  const auto labels = [](const auto& row) {
    return mapped(row, [](const std::string& label) { return or_null(label); });
  };
  return {{"cpu", or_null(topology.cpu)},
          {"packages", or_null(topology.packages)},
          {"numa_nodes", or_null(topology.numa_nodes)},
          {"cores", or_null(topology.cores)},
          {"pus", or_null(topology.pus)},
          {"gpus", std::move(gpus)},
          {"other_gpus", std::ranges::count(topology.parts, Part::Kind::other_gpu, &Part::kind)},
          {"links", mapped(topology.links, labels)},
          {"p2p", or_null(topology.p2p())},
          {"peers", std::move(peers)},
          {"notes", topology_notes(topology)}};
}

Table gpu_spreadsheet(const Topology& topology) {
  Table table{{{"number", true},
               {"bus_id"},
               {"name"},
               {"cuda_device", true},
               {"numa_node", true},
               {"cpus"},
               {"link_gbps", true}}};
  for (const Json& gpu : topology_fields(topology).value("gpus", Json())) {
    auto& row = table.rows.emplace_back();
    for (const Table::Column& column : table.columns) {
      const Json& field = gpu.at(column.title);
      row.push_back(field.is_null() ? "" : field.is_string() ? field.get<std::string>() : field.dump());
    }
  }
  return table;
}

}  // namespace

TopologyRecord topology_record(const Topology& topology) {
  TopologyRecord record{topology.name, topology_summary(topology)};
  const auto below = topology.gpus_below();
  const std::function<void(std::size_t, int)> add_under = [&](std::size_t parent, int depth) {
    for (std::size_t part = parent + 1; part < topology.parts.size(); ++part) {
      if (topology.parts[part].parent != parent) continue;
      record.boxes.push_back(box_of(topology, part, below[part], depth));
      add_under(part, depth + 1);
    }
  };
  add_under(0, 0);
  return record;
}

Answer topology_answer(const Topology& topology) {
  Document document{.title = "What is connected to what",
                    .about = topology.about,
                    .findings = {topology_verdict(topology)},
                    .topologies = {topology_record(topology)},
                    .about_topologies = true};
  if (!topology.cpu.empty()) document.lead.push_back("CPU: " + topology.cpu);
  if (std::string peers = p2p_text(topology); !peers.empty()) document.lead.push_back(std::move(peers));
  if (Table links = link_matrix(topology); !links.rows.empty())
    document.sections.push_back({"Links between GPUs", std::move(links)});
  if (std::string lines = pinning_lines(topology); !lines.empty())
    document.findings.push_back({"pinning", "Pin each GPU's worker near it:", std::move(lines)});
  for (std::string& note : topology_notes(topology)) document.findings.push_back({"note", std::move(note)});
  document.withheld = private_words_of(Result{.machine = {.topologies = document.topologies}});
  return {FileKind::topology, [&] { return topology_fields(topology); }, [&] { return gpu_spreadsheet(topology); },
          std::move(document)};
}

}  // namespace hostpace
