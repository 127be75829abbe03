#include "topology/hwloc_tree.hpp"

#include <algorithm>
#include <sstream>

#include "input/error.hpp"
#include "input/words.hpp"
#include "system/descriptor.hpp"
#include "system/nvml.hpp"
#include "topology/pci_tree.hpp"
#include "topology/pinning.hpp"
#include "topology/xml.hpp"

namespace hostpace {
namespace {

constexpr std::string_view lstopo_command = "`lstopo machine.xml`";

bool is_gpu(const hwloc_obj& device) {
  const auto& pci = device.attr->pcidev;
  return pci.class_id >> 8 == display_class && !is_console(pci.vendor_id, pci.device_id);
}

std::string bus_id_of(const hwloc_obj& device) {
  const auto& pci = device.attr->pcidev;
  return bus_id_text(pci.domain, pci.bus, pci.dev, pci.func);
}

std::string model_of(hwloc_obj& device) {
  for (hwloc_obj_t child = device.io_first_child; child != nullptr; child = child->next_sibling) {
    if (const char* model = hwloc_obj_get_info_by_name(child, "GPUModel")) return model;
  }
  const char* model = hwloc_obj_get_info_by_name(&device, "PCIDevice");
  const auto& pci = device.attr->pcidev;
  return model != nullptr && *model != '\0' ? model : fmt::format("device {:04x}:{:04x}", pci.vendor_id, pci.device_id);
}

Part part_of_bridge(const hwloc_obj& bridge) {
  if (bridge.parent->type == HWLOC_OBJ_BRIDGE)
    return with_recorded_rate({Part::Kind::pci_switch, "Switch " + bus_id_of(bridge)}, bridge.attr->pcidev.linkspeed);
  const auto& buses = bridge.attr->bridge.downstream.pci;
  return {Part::Kind::host_bridge, fmt::format("Host bridge {:04x}:{:02x}", buses.domain, buses.secondary_bus)};
}

class HwlocReader {
 public:
  explicit HwlocReader(hwloc_topology_t source) : source_(source) {}

  Topology read() && {
    topology_.packages = count(HWLOC_OBJ_PACKAGE);
    topology_.numa_nodes = count(HWLOC_OBJ_NUMANODE);
    topology_.cores = count(HWLOC_OBJ_CORE);
    topology_.pus = count(HWLOC_OBJ_PU);
    topology_.cpus = cpus_in(source_);
    for (hwloc_obj_t package : all(HWLOC_OBJ_PACKAGE)) add_cpus(Part::Kind::package, "Package", package);
    for (hwloc_obj_t node : all(HWLOC_OBJ_NUMANODE)) add_cpus(Part::Kind::numa_node, "NUMA node", node);

    std::vector<PciCard> cards;
    for (hwloc_obj_t device : all(HWLOC_OBJ_PCI_DEVICE)) {
      if (is_gpu(*device)) cards.push_back(card_of(device));
    }
    add_cards(topology_, std::move(cards));
    return std::move(topology_);
  }

 private:
  [[nodiscard]] std::vector<hwloc_obj_t> all(hwloc_obj_type_t type) const {
    std::vector<hwloc_obj_t> found;
    for (hwloc_obj_t next = nullptr; (next = hwloc_get_next_obj_by_type(source_, type, next)) != nullptr;)
      found.push_back(next);
    return found;
  }

  [[nodiscard]] std::optional<int> count(hwloc_obj_type_t type) const {
    const int found = hwloc_get_nbobjs_by_type(source_, type);
    return found > 0 ? std::optional{found} : std::nullopt;
  }

  void add_cpus(Part::Kind kind, std::string_view noun, hwloc_obj_t object) {
    const unsigned number = object->os_index != HWLOC_UNKNOWN_INDEX ? object->os_index : object->logical_index;
    const char* model = hwloc_obj_get_info_by_name(object, "CPUModel");
    if (model != nullptr && topology_.cpu.empty()) topology_.cpu = trimmed(model);
    add_cpu_group(topology_, {kind, fmt::format("{} {}", noun, number), 0, to_cpu_set(object->cpuset)});
  }

  [[nodiscard]] PciCard card_of(hwloc_obj_t device) const {
    std::vector<Part> bridges;
    for (const hwloc_obj* above = device->parent; above->type == HWLOC_OBJ_BRIDGE; above = above->parent)
      bridges.insert(bridges.begin(), part_of_bridge(*above));
    const hwloc_obj& local = *hwloc_get_non_io_ancestor_obj(source_, device);
    const auto kind = device->attr->pcidev.vendor_id == nvidia_vendor ? Part::Kind::gpu : Part::Kind::other_gpu;
    const bool one_node = hwloc_bitmap_weight(local.nodeset) == 1;
    const CpuSet cpus = to_cpu_set(local.cpuset);
    return {with_recorded_rate({kind, model_of(*device)}, device->attr->pcidev.linkspeed),
            {.bus_id = bus_id_of(*device),
             .cpus = cpus,
             .numa_node = one_node ? std::optional{hwloc_bitmap_first(local.nodeset)} : std::nullopt},
            holder_of(topology_, cpus),
            without_ports(bridges)};
  }

  hwloc_topology_t source_;
  Topology topology_;
};

/// Copies the elements alone, as whatever stands between them was pasted with them.
void copy_elements(const PastedXml& xml, const pugi::xml_node& from, pugi::xml_node to) {
  // hwloc 2.9 follows a null pointer where an object has one of these sets without the other.
  for (const std::string set : {"cpuset", "nodeset"}) {
    const bool lacks_complete =
        !from.attribute(set.c_str()).empty() && from.attribute(("complete_" + set).c_str()).empty();
    if (lacks_complete && from.name() == std::string_view{"object"})
      throw InputError("line {}: complete_{} is missing; make it again with {}", xml.line_of(from), set,
                       lstopo_command);
  }
  for (const pugi::xml_attribute& attribute : from.attributes()) to.append_copy(attribute);
  const bool has_text = !from.attribute("length").empty();
  for (const pugi::xml_node& child : from.children()) {
    if (child.type() == pugi::node_element) copy_elements(xml, child, to.append_child(child.name()));
    if (child.type() == pugi::node_pcdata && has_text) to.append_copy(child);
  }
}

/// hwloc's built-in parser reads only the layout that it writes: no CRLF, single quotes or comments.
std::string in_hwloc_layout(const std::string& pasted) {
  const PastedXml xml{pasted, "topology", lstopo_command};
  pugi::xml_document plain;
  copy_elements(xml, xml.document().child("topology"), plain.append_child("topology"));
  std::ostringstream text;
  plain.save(text, "", pugi::format_raw | pugi::format_no_declaration | pugi::format_no_escapes);
  return text.str();
}

}  // namespace

Topology parse_hwloc_xml(const std::string& pasted) {
  const std::string text = in_hwloc_layout(pasted);
  const HwlocTopology source = new_hwloc_topology();
  if (hwloc_topology_set_xmlbuffer(source.get(), text.c_str(), static_cast<int>(text.size() + 1)) == 0 &&
      hwloc_topology_load(source.get()) == 0) {
    return HwlocReader{source.get()}.read();
  }
  if (text.find(R"(<topology version="3)") != std::string::npos) {
    throw InputError(
        "this is hwloc's XML version 3, which the hwloc {} in this build cannot read. Where it was made, run `lstopo "
        "--export-xml-flags v2 machine.xml`; add `-i FILE` to convert this file",
        HWLOC_VERSION);
  }
  throw InputError(
      "hwloc cannot read this XML; `lstopo machine.xml` exports a machine, and HWLOC_XML_VERBOSE=1 says "
      "what is wrong with this one");
}

void join_cards(Topology& topology, std::span<const DriverCard> cards) {
  if (cards.empty()) return;
  // A container shows all the machine's cards on the bus, and the driver numbers only its own.
  for (Gpu& gpu : topology.gpus) gpu.number.reset();
  for (const DriverCard& card : cards) {
    if (std::ranges::count(topology.gpus, card.bus_id, &Gpu::bus_id) == 0) {
      topology.add(Gpu{.part = topology.add(Part{.kind = Part::Kind::gpu}), .bus_id = card.bus_id});
      topology.notes.push_back(
          fmt::format("{} is on no bus that hwloc can see, so its place is unknown.", card.bus_id));
    }
    Gpu& gpu = *std::ranges::find(topology.gpus, card.bus_id, &Gpu::bus_id);
    Part& part = topology.parts[gpu.part];
    part.name = card.name;
    if (card.best_link) part.set_link(*card.best_link);
    if (card.number) gpu.number = card.number;
    if (card.cuda_device) gpu.cuda_device = card.cuda_device;
  }
  std::ranges::sort(topology.gpus, {}, &Gpu::bus_id);
  topology.links = pcie_labels(topology);
}

Topology this_machine(std::vector<DriverCard> cards) {
  const Host host;
  const HwlocTopology source = new_hwloc_topology();
  checked(hwloc_topology_load(source.get()), "read this machine's topology");
  Topology topology = HwlocReader{source.get()}.read();
  topology.name = "this machine";
  topology.cpus = host.cpus();

  for (int device = 0; DriverCard & card : cards) card.cuda_device = device++;
  for (int number = 0; const NvmlCard& card : NvmlCard::all()) {
    if (const auto bus_id = card.bus_id())
      cards.push_back({*bus_id, card.name().value_or(""), card.best_link(), number});
    ++number;
  }
  join_cards(topology, cards);
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) keep_to_device_list(topology, list);
  return topology;
}

}  // namespace hostpace
