#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "input/error.hpp"
#include "input/words.hpp"
#include "topology/load.hpp"
#include "topology/pci_tree.hpp"
#include "topology/reports.hpp"

namespace hostpace {
namespace {

/// Every report numbers the GPUs in bus order, so two that list as many list the same ones.
bool lists_same_gpus(const Topology& a, const Topology& b) {
  return std::ranges::equal(a.gpus, b.gpus, [](const Gpu& one, const Gpu& other) {
    return one.bus_id && other.bus_id ? one.bus_id == other.bus_id : one.number == other.number;
  });
}

/// Takes from another report of the same GPUs what is unknown of each, and the driver's names and links.
void add_details(Topology& topology, const Topology& other, bool from_driver) {
  for (std::size_t index = 0; index < topology.gpus.size(); ++index) {
    Gpu& gpu = topology.gpus[index];
    Part& part = topology.parts[gpu.part];
    const Part& told = other.parts[other.gpus[index].part];
    if (!gpu.bus_id) gpu.bus_id = other.gpus[index].bus_id;
    if (!told.name.empty() && (from_driver || part.name.empty())) part.name = told.name;
    if (told.link) part.set_link(*told.link);
  }
  if (from_driver) append(topology.notes, other.notes);
}

/// A matrix has the driver's word on CPUs and labels, and a PCI tree shows chipsets and what NVLink's labels hide.
Topology tree_with_matrix(Topology tree, const SmiMatrix& matrix) {
  std::vector<PciCard> cards;
  const bool has_cpus = tree.pus.has_value();
  for (std::size_t index = 0; index < tree.gpus.size(); ++index) {
    Gpu& gpu = tree.gpus[index];
    if (!has_cpus && !matrix.gpus[index].cpus.empty()) gpu.cpus = matrix.gpus[index].cpus;
    if (!gpu.numa_node) gpu.numa_node = matrix.gpus[index].numa_node;
    PciCard& card = cards.emplace_back(PciCard{tree.parts[gpu.part], gpu});
    for (const std::size_t above : tree.ancestors(gpu.part)) {
      if (above != 0) card.above.insert(card.above.begin(), tree.parts[above]);
    }
    const std::string node = gpu.numa_node ? fmt::format("NUMA node {}", *gpu.numa_node) : "NUMA node";
    if (gpu.numa_node || !gpu.cpus.empty())
      card.above.insert(card.above.begin(), {Part::Kind::numa_node, node, 0, gpu.cpus});
  }
  if (std::ranges::count(tree.parts, Part::Kind::numa_node, &Part::kind) == 0 && !has_cpus) {
    tree = {.notes = std::move(tree.notes)};
    add_cards(tree, std::move(cards));
  }
  tree.links = matrix.links;
  if (!has_cpus) append(tree.notes, matrix.notes);
  return tree;
}

/// "GPU 0: NVIDIA L4", as collect_env and `nvidia-smi -L` print it.
void add_listed_names(Topology& topology, PastedLines lines) {
  for (const PastedLine& line : lines) {
    if (!line.has("GPU ") || !(line.has("NVIDIA ") || line.has("Tesla ") || line.has("GeForce "))) continue;
    const std::string_view key =
        std::string_view{line.text}.substr(line.text.find("GPU ") + std::string_view{"GPU "}.size());
    int number = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), number);
    const auto gpu = std::ranges::find(topology.gpus, number, &Gpu::number);
    if (error == std::errc{} && *end == ':' && gpu != topology.gpus.end()) {
      std::string& name = topology.parts[gpu->part].name;
      if (name.empty()) name = split(end + 1, '(').front();
    }
  }
}

void add_peers(Topology& topology, const SmiPeers& peers) {
  for (std::size_t b = 0; b < topology.gpus.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      const auto stated = peers.find({topology.gpus[a].number.value_or(-1), topology.gpus[b].number.value_or(-1)});
      if (stated != peers.end()) topology.stated_p2p[{a, b}] = stated->second;
    }
  }
}

void note_what_is_lacking(Topology& topology) {
  const auto all = [&](auto lacks) { return std::ranges::all_of(topology.gpus, lacks); };
  std::vector<std::string> lacking;
  if (all([](const Gpu& gpu) { return gpu.cpus.empty() && gpu.bus_id; }))
    lacking.emplace_back("each GPU's CPUs (`nvidia-smi topo -m`)");
  if (all([&](const Gpu& gpu) { return !topology.parts[gpu.part].gbps; }))
    lacking.emplace_back("link rates (`nvidia-smi -q`)");
  if (!topology.cores) lacking.emplace_back("counts of cores (`lscpu`)");
  if (topology.gpus.empty() || lacking.empty()) return;
  topology.notes.push_back(fmt::format(
      "The paste does not give {}. Add that output to it, or use `lstopo machine.xml`, which exports everything.",
      fmt::join(lacking, " or ")));
}

struct Report {
  std::string_view name;
  Topology topology;
  bool has_tree = true;
};

/// The reports of a paste. One that cannot be read matters only if no other can: people quote a few lines of some.
class Reports {
 public:
  Reports(std::string_view text, PastedLines lines) : matrix_(parse_smi_matrix(lines)) {
    attempt("lstopo's text", parse_lstopo_text, lines);
    attempt("NCCL's XML", parse_nccl_xml, text);
    attempt("`lspci -tv`", parse_lspci_tree, lines);
    attempt("`nvidia-smi -q`", parse_smi_query, lines, false);
    attempt("`nvidia-smi -q -x`", parse_smi_query_xml, text, false);
  }

  std::optional<Topology> machine() && {
    if (!matrix_ && reports_.empty()) {
      if (!refusal_.empty()) throw InputError("{}", refusal_);
      return std::nullopt;
    }
    Topology machine = matrix_ ? layout_by_matrix() : layout_by_first();
    for (const Report& report : reports_) {
      if (lists_same_gpus(machine, report.topology)) {
        add_details(machine, report.topology, !report.has_tree);
      } else {
        machine.notes.push_back(
            fmt::format("{} lists other GPUs than the rest of the paste, and was left out.", report.name));
      }
    }
    return machine;
  }

 private:
  template <class Parse, class Text>
  void attempt(std::string_view name, Parse parse, Text text, bool has_tree = true) {
    try {
      if (auto topology = parse(text)) reports_.push_back({name, std::move(*topology), has_tree});
    } catch (const InputError& error) {
      refusal_ = error.what();
    }
  }

  Topology take(std::vector<Report>::iterator report) {
    Topology topology = std::move(report->topology);
    reports_.erase(report);
    return topology;
  }

  Topology layout_by_matrix() {
    Topology of_matrix = tree_of_matrix(*matrix_);
    const auto tree = std::ranges::find_if(
        reports_, [&](const Report& report) { return report.has_tree && lists_same_gpus(of_matrix, report.topology); });
    return tree != reports_.end() ? tree_with_matrix(take(tree), *matrix_) : of_matrix;
  }

  Topology layout_by_first() {
    auto first = std::ranges::find_if(reports_, [](const Report& report) { return !report.topology.gpus.empty(); });
    if (first == reports_.end()) first = reports_.begin();
    if (!first->has_tree) {
      first->topology.notes.push_back(
          fmt::format("{} does not say which GPUs share a switch; add `nvidia-smi topo -m`.", first->name));
    }
    return take(first);
  }

  std::optional<SmiMatrix> matrix_;
  std::vector<Report> reports_;  ///< The one that says most about what hangs from what comes first.
  std::string refusal_;
};

}  // namespace

Topology parse_paste(std::string_view text) {
  const auto lines = pasted_lines(text);
  std::optional<Topology> machine = Reports{text, lines}.machine();
  const auto peers = parse_smi_peers(lines);
  if (!machine && peers) {
    throw InputError(
        "this is `nvidia-smi topo -p2p`, which gives peer access but not the machine; paste it together with "
        "`nvidia-smi topo -m`");
  }
  if (!machine) throw InputError("{}", why_no_machine(text));
  if (peers) add_peers(*machine, *peers);
  add_listed_names(*machine, lines);
  add_lscpu(*machine, lines);
  note_what_is_lacking(*machine);
  return std::move(*machine);
}

}  // namespace hostpace
