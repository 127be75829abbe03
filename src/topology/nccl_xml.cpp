#include <algorithm>
#include <map>
#include <set>

#include "experiment/config.hpp"
#include "input/error.hpp"
#include "input/words.hpp"
#include "topology/pci_tree.hpp"
#include "topology/reports.hpp"
#include "topology/xml.hpp"

namespace hostpace {
namespace {

constexpr std::string_view nccl_command = "`NCCL_TOPO_DUMP_FILE=topo.xml` set for a job that uses every GPU";
constexpr unsigned nvswitch_class = 0x068000;

/// Linux's mask: words of 32 CPUs in hexadecimal, the highest first.
CpuSet cpus_of_mask(const std::string& mask) {
  constexpr int word_bits = 32;
  CpuSet cpus;
  if (mask.empty()) return cpus;
  const auto words = split(mask, ',');
  if (std::ssize(words) > most_cpus / word_bits) throw InputError("more than the limit of {} CPUs", most_cpus);
  for (auto first = static_cast<int>(words.size()) * word_bits; const std::string& word : words) {
    const auto bits = hex_number(word);
    if (!bits) throw InputError("the affinity {} is not a mask such as 0000ffff,0000ffff", in_quotes(mask));
    first -= word_bits;
    for (int bit = 0; bit < word_bits; ++bit) {
      if ((*bits >> bit & 1) != 0) cpus.insert(first + bit);
    }
  }
  return cpus;
}

/// NCCL records the best link that a device and its port can do together, so it is never an idle one.
Part with_nccl_link(Part part, const pugi::xml_node& pci) {
  const auto generation = generation_at(pci.attribute("link_speed").as_double());
  const int lanes = pci.attribute("link_width").as_int();
  if (generation && lanes > 0 && lanes <= most_lanes) part.set_link({*generation, lanes});
  return part;
}

int link_count(const pugi::xml_node& link) { return std::clamp(link.attribute("count").as_int(), 0, most_nvlinks); }

class NcclReader {
 public:
  explicit NcclReader(const PastedXml& xml) : xml_(xml) {}

  Topology read(const pugi::xml_node& system) && {
    const std::string host = system.child("cpu").attribute("host_hash").value();
    for (int count = 0; const pugi::xml_node& cpu : system.children("cpu")) {
      if (++count > most_nodes) throw InputError("more than the limit of {} NUMA nodes", most_nodes);
      if (cpu.attribute("host_hash").value() == host) {
        read_cpu(cpu);
      } else {
        notes_.emplace("The file describes several hosts, and only the first was read.");
      }
    }
    if (!system.next_sibling("system").empty()) notes_.emplace("Only the first of several topologies was read.");
    if (cards_.empty()) {
      throw InputError("this is NCCL's topology XML, but it marks no device as a GPU; make a full one with {}",
                       nccl_command);
    }
    add_cards(topology_, std::move(cards_));
    add_nvlinks();
    topology_.notes.assign(notes_.begin(), notes_.end());
    topology_.notes.emplace_back(
        "NCCL lists only the GPUs that a job used and their NUMA nodes, and does not tell a node's host bridges "
        "apart.");
    return std::move(topology_);
  }

 private:
  template <class Read>
  auto at_line_of(const pugi::xml_node& node, Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      throw InputError("line {}: {}", xml_.line_of(node), error.what());
    }
  }

  void read_cpu(const pugi::xml_node& cpu) {
    PciCard place{.gpu = {.cpus = at_line_of(cpu, [&] { return cpus_of_mask(cpu.attribute("affinity").value()); })},
                  .above = {{Part::Kind::host_bridge, "Host bridges"}}};
    if (const int node = cpu.attribute("numaid").as_int(-1); node >= 0) {
      place.gpu.numa_node = node;
      place.holder = topology_.add_once({Part::Kind::numa_node, fmt::format("NUMA node {}", node), 0, place.gpu.cpus});
    }
    read_devices(cpu, place);
  }

  void read_devices(const pugi::xml_node& parent, PciCard& place) {
    for (const pugi::xml_node& pci : parent.children("pci")) {
      const std::string_view typed = pci.attribute("busid").value();
      const auto bus_id = parse_bus_id(typed);
      if (!bus_id) throw InputError("line {}: {} is not a bus id", xml_.line_of(pci), in_quotes(typed));
      if (!pci.child("pci").empty()) {
        place.above.push_back(with_nccl_link({Part::Kind::pci_switch, "Switch " + *bus_id}, pci));
        read_devices(pci, place);
        place.above.pop_back();
      } else if (!pci.child("gpu").empty() || pci.attribute("class").as_uint() >> 16 == display_class) {
        at_line_of(pci, [&] { read_card(pci, *bus_id, place); });
      }
    }
  }

  void read_card(const pugi::xml_node& pci, const std::string& bus_id, PciCard card) {
    const pugi::xml_node gpu = pci.child("gpu");
    if (!gpus_.emplace(bus_id, gpu).second) throw InputError("{} is listed twice", bus_id);
    if (std::ssize(gpus_) > most_workers) throw InputError("more than the limit of {} GPUs", most_workers);
    // RCCL writes the same XML for AMD's cards.
    const bool nvidia = pci.attribute("vendor").as_uint(nvidia_vendor) == nvidia_vendor && gpu.attribute("gcn").empty();
    card.part = with_nccl_link({nvidia ? Part::Kind::gpu : Part::Kind::other_gpu}, pci);
    card.gpu.bus_id = bus_id;
    if (const auto device = hex_number(pci.attribute("device").value()); device && nvidia)
      card.part.name = fmt::format("device {:04x}:{:04x}", nvidia_vendor, *device);
    if (const int number = gpu.attribute("dev").as_int(-1); number >= 0 && number < most_workers)
      card.gpu.number = number;
    if (const pugi::xml_node c2c = gpu.child("c2c"); c2c.attribute("bw").as_int() > 0 && link_count(c2c) > 0) {
      card.part.link.reset();
      card.part.gbps = c2c.attribute("bw").as_int() / 1000.0 * link_count(c2c);  // Given in MB/s for each link.
      card.above.resize(1);
      notes_.emplace("Copies cross NVLink-C2C and not PCIe, so the rate shown is that link's.");
    }
    if (nvidia && card.gpu.cpus.empty()) notes_.emplace("A GPU's node has no affinity, so its CPUs are unknown.");
    if (nvidia && !card.part.gbps) notes_.emplace("A GPU's link has no speed or width, so its rate is unknown.");
    cards_.push_back(std::move(card));
  }

  /// Two GPUs are joined by their direct links, or by as many as each has to the NVSwitches.
  void add_nvlinks() {
    const std::string switches = "NVSwitch";
    std::vector<std::map<std::string, int>> counts(topology_.gpus.size());
    for (std::size_t a = 0; a < counts.size(); ++a) {
      for (const pugi::xml_node& link : gpus_.at(*topology_.gpus[a].bus_id).children("nvlink")) {
        const bool to_switch = link.attribute("tclass").as_uint() == nvswitch_class;
        int& count = counts[a][to_switch ? switches : parse_bus_id(link.attribute("target").value()).value_or("")];
        count = std::min(count + link_count(link), most_nvlinks);
      }
      for (std::size_t b = 0; b < a; ++b) {
        const int count = std::max({counts[a][*topology_.gpus[b].bus_id], counts[b][*topology_.gpus[a].bus_id],
                                    std::min(counts[a][switches], counts[b][switches])});
        if (count > 0) topology_.links[a][b] = topology_.links[b][a] = fmt::format("NV{}", count);
      }
    }
  }

  const PastedXml& xml_;
  Topology topology_;
  std::vector<PciCard> cards_;
  std::map<std::string, pugi::xml_node> gpus_;
  std::set<std::string> notes_;
};

}  // namespace

std::optional<Topology> parse_nccl_xml(std::string_view text) {
  if (find_element(text, "cpu") == std::string_view::npos || text.find("numaid=") == std::string_view::npos)
    return std::nullopt;
  // People also paste the <cpu> elements alone.
  const bool whole = find_element(text, "system") != std::string_view::npos;
  const PastedXml xml{text, whole ? "system" : "cpu", nccl_command};
  return NcclReader{xml}.read(whole ? xml.document().child("system") : xml.document().root());
}

}  // namespace hostpace
