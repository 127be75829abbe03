#include <algorithm>
#include <cstdlib>
#include <map>

#include "experiment/config.hpp"
#include "input/error.hpp"
#include "input/words.hpp"
#include "topology/lstopo_objects.hpp"
#include "topology/pci_tree.hpp"
#include "topology/reports.hpp"

namespace hostpace {
namespace {

/// Only `lstopo -v` and hwloc 1 print a device's vendor, so other signs have to do.
enum class Maker { nvidia, other, unknown, no_card };

class LstopoReader {
  using Type = LstopoObject::Type;

 public:
  explicit LstopoReader(LstopoObjects objects) : objects_(std::move(objects.all)), elided_(objects.elided) {
    if (objects.second_machine) topology_.notes.emplace_back("Only the first machine of the paste was read.");
  }

  Topology read() && {
    const auto pus = all(Type::pu);
    const auto devices = all(Type::pci_device);
    if (pus.empty() && devices.empty()) {
      throw InputError(
          "this is lstopo's text, but it has lost its indentation or its CPUs and devices; run `lstopo machine.xml`");
    }
    if (pus.empty() || elided_ || !read_cpus(pus)) {
      cpus_.clear();
      topology_.cpus.clear();
      topology_.notes.emplace_back("Lines or CPU numbers are missing from lstopo's text, so the CPUs are unknown.");
    }
    add_groups(Type::package, Part::Kind::package, "Package", topology_.packages);
    add_groups(Type::numa_node, Part::Kind::numa_node, "NUMA node", topology_.numa_nodes);
    // hwloc 1 leaves out a machine's only node.
    if (!topology_.numa_nodes && !topology_.cpus.empty()) topology_.numa_nodes = 1;
    read_cards(devices);
    return std::move(topology_);
  }

 private:
  [[nodiscard]] std::vector<std::size_t> all(Type type) const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < objects_.size(); ++index) {
      if (objects_[index].type == type) found.push_back(index);
    }
    return found;
  }

  /// False if they are not all there.
  bool read_cpus(const std::vector<std::size_t>& pus) {
    std::map<std::size_t, int> cores;
    for (const std::size_t pu : pus) {
      const auto number = objects_[pu].number("P#");
      const auto place = static_cast<int>(topology_.cpus.size());
      const bool cut = objects_[pu].has("(") && !objects_[pu].has(")");
      if (!number || cut || objects_[pu].number("L#").value_or(place) != place) return false;
      if (*number >= most_cpus) throw InputError("more than the limit of {} CPUs", most_cpus);
      if (cpus_[0].contains(*number)) return false;
      const std::size_t core = objects_[objects_[pu].parent].type == Type::core ? objects_[pu].parent : pu;
      topology_.cpus.push_back({*number, cores.emplace(core, cores.size()).first->second});
      for (std::size_t above = pu; above != 0;) cpus_[above = objects_[above].parent].insert(*number);
    }
    topology_.cores = static_cast<int>(cores.size());
    topology_.pus = static_cast<int>(pus.size());
    return true;
  }

  /// hwloc 1 puts a node's CPUs inside it, and hwloc 2 beside it.
  const CpuSet& cpus_of(std::size_t index) {
    const bool beside = objects_[index].type == Type::numa_node && !cpus_.contains(index) &&
                        (index + 1 == objects_.size() || objects_[index + 1].parent != index);
    return cpus_[beside ? objects_[index].parent : index];
  }

  void add_groups(Type type, Part::Kind kind, std::string_view noun, std::optional<int>& count) {
    const auto groups = all(type);
    if (std::ssize(groups) > most_nodes) throw InputError("more than the limit of {} {}s", most_nodes, noun);
    if (!groups.empty() && !elided_) count = static_cast<int>(groups.size());
    for (int place = 0; const std::size_t index : groups) {
      const LstopoObject& group = objects_[index];
      const int number = group.number("P#").value_or(group.number("L#").value_or(place++));
      const std::size_t part = add_cpu_group(topology_, {kind, fmt::format("{} {}", noun, number), 0, cpus_of(index)});
      parts_[index] = part;
      if (type == Type::numa_node && group.number("P#")) nodes_[part] = number;
      if (topology_.cpu.empty()) topology_.cpu = trimmed(group.word_after("CPUModel="));
    }
  }

  [[nodiscard]] std::vector<std::size_t> bridges_above(std::size_t device) const {
    std::vector<std::size_t> bridges;
    for (std::size_t above = objects_[device].parent;
         above != 0 && (objects_[above].type == Type::pci_bridge || objects_[above].type == Type::host_bridge);
         above = objects_[above].parent)
      bridges.insert(bridges.begin(), above);
    return bridges;
  }

  [[nodiscard]] Maker maker_of(std::size_t index) const {
    const LstopoObject& device = objects_[index];
    std::string drivers;
    for (std::size_t child = index + 1; child < objects_.size() && objects_[child].parent == index; ++child)
      drivers += objects_[child].text;
    const auto driven_by = [&](const char* name) { return drivers.find(name) != std::string::npos; };
    if (driven_by("\"cuda") || driven_by("\"nvml") || driven_by("\":0.")) return Maker::nvidia;
    if (driven_by("\"rsmi") || driven_by("\"ze")) return Maker::other;

    const bool display = device.has("(VGA") || device.has("(3D") || device.has("(Display") || device.has("class=03");
    const auto ids = split(device.has(" id=") ? device.word_after(" id=") : device.word_after("PCI "), ':');
    if (const auto vendor = hex_number(ids.front()); vendor && ids.size() == 2 && ids.front().size() == 4) {
      // Without -v, hwloc 1 prints no class; but it lists few devices, and of NVIDIA's only the cards.
      if (vendor == nvidia_vendor) return display || !device.has("class=") ? Maker::nvidia : Maker::no_card;
      return display && !is_console(*vendor, hex_number(ids.back()).value_or(0)) ? Maker::other : Maker::no_card;
    }
    if (!display) return Maker::no_card;
    if (device.has("(Display")) return Maker::other;
    if (device.has("(3D")) return Maker::nvidia;
    // A card in a slot is function 0 behind a port. A management controller has a bridge of its own in between.
    const std::size_t bridges = bridges_above(index).size();
    const bool in_slot = bridges % 2 == 0 && device.word_after("PCI ").ends_with(".0");
    return in_slot || driven_by("\"opencl") ? Maker::unknown : Maker::no_card;
  }

  static Part with_printed_rate(Part part, const LstopoObject& object) {
    return with_recorded_rate(std::move(part), std::strtod(object.word_after("link=").c_str(), nullptr));
  }

  /// Empty where it is not printed. Alike devices on one bus are printed as "00:04.0-0b.0".
  static std::optional<std::string> bus_id_of(const LstopoObject& object, int copy = 0) {
    const auto ends = split(object.has("busid=") ? object.word_after("busid=") : object.word_after("PCI "), '-');
    auto first = parse_bus_id(ends.front());
    if (!first || copy == 0) return first;
    const std::size_t slot = first->rfind(':') + 1;
    const unsigned device = hex_number(first->substr(slot, 2)).value_or(0);
    const bool in_a_row = ends.back() == fmt::format("{:02x}.0", device + object.copies - 1);
    return in_a_row ? std::optional{fmt::format("{}{:02x}.0", first->substr(0, slot), device + copy)} : std::nullopt;
  }

  PciCard card_at(std::size_t index, Part::Kind kind) {
    const auto above = bridges_above(index);
    std::vector<Part> bridges;
    for (const std::size_t bridge : above) {
      const bool host = bridges.empty();
      if (bridges.size() % 2 == 0 && !names_.contains(bridge)) {
        const std::string id = bus_id_of(objects_[bridge]).value_or(std::to_string(host ? hosts_++ : switches_++));
        names_[bridge] = (host ? "Host bridge " : "Switch ") + id;
      }
      bridges.push_back(with_printed_rate({host ? Part::Kind::host_bridge : Part::Kind::pci_switch, names_[bridge]},
                                          objects_[bridge]));
    }
    const std::size_t local = objects_[above.empty() ? index : above.front()].parent;
    PciCard card{with_printed_rate({kind, objects_[index].word_after("PCIDevice=")}, objects_[index]),
                 {.cpus = cpus_[local]},
                 holder_of(topology_, cpus_[local]),
                 without_ports(bridges)};
    if (card.holder == 0 && parts_.contains(local)) card.holder = parts_[local];
    if (nodes_.contains(card.holder)) card.gpu.numa_node = nodes_[card.holder];
    return card;
  }

  void read_cards(const std::vector<std::size_t>& devices) {
    const auto count = [&](Maker maker) {
      return std::ranges::count(devices, maker, [&](auto each) { return maker_of(each); });
    };
    const auto screens = std::ranges::count_if(devices, [&](auto each) { return objects_[each].has("(VGA"); });
    // A server has a console chip, so its only VGA device is that. Beside known cards, one of NVIDIA's would be known.
    const bool unnamed_are_nvidia = count(Maker::nvidia) == 0 && (screens > 1 || topology_.packages <= 1);
    std::vector<PciCard> cards;
    int unnamed = 0;
    for (const std::size_t device : devices) {
      const Maker maker = maker_of(device);
      if (maker == Maker::no_card) continue;
      const bool nvidia = maker == Maker::nvidia || (maker == Maker::unknown && unnamed_are_nvidia);
      if (maker == Maker::unknown) ++unnamed;
      for (int copy = 0; copy < objects_[device].copies; ++copy) {
        if (std::ssize(cards) == most_workers) throw InputError("more than the limit of {} GPUs", most_workers);
        cards.push_back(card_at(device, nvidia ? Part::Kind::gpu : Part::Kind::other_gpu));
        cards.back().gpu.bus_id = bus_id_of(objects_[device], copy);
      }
    }
    add_cards(topology_, std::move(cards));
    if (unnamed > 0) {
      topology_.notes.push_back(fmt::format(
          "lstopo's text does not name the maker of {}, taken here {}to be NVIDIA's; `lstopo machine.xml` does.",
          counted(unnamed, "VGA device"), unnamed_are_nvidia ? "" : "not "));
    }
    if (devices.empty()) topology_.notes.emplace_back("lstopo's text lists no PCI devices, so the GPUs are unknown.");
  }

  std::vector<LstopoObject> objects_;
  bool elided_;
  Topology topology_;
  /// These three are by places in `objects_`.
  std::map<std::size_t, CpuSet> cpus_;
  std::map<std::size_t, std::size_t> parts_;
  std::map<std::size_t, std::string> names_;
  std::map<std::size_t, int> nodes_;  ///< The number of each part that is a NUMA node.
  int hosts_ = 0;
  int switches_ = 0;
};

}  // namespace

std::optional<Topology> parse_lstopo_text(PastedLines lines) {
  const auto numbered = [](const PastedLine& line) { return line.has(" L#") || line.has(" P#"); };
  if (std::ranges::none_of(lines, numbered)) return std::nullopt;
  LstopoObjects objects = lstopo_objects(lines);
  return objects.all.empty() ? std::nullopt : std::optional{LstopoReader{std::move(objects)}.read()};
}

}  // namespace hostpace
