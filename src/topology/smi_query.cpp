#include <algorithm>

#include "experiment/config.hpp"
#include "input/error.hpp"
#include "input/words.hpp"
#include "topology/pci_tree.hpp"
#include "topology/reports.hpp"
#include "topology/xml.hpp"

namespace hostpace {
namespace {

/// Numbers are 0 where the report has none.
struct QueriedCard {
  std::string bus_id;
  std::string name;
  int generation = 0;  ///< The best that the card and its slot allow. The current one drops at idle.
  int most_lanes = 0;
  int lanes = 0;
  bool c2c = false;
};

/// 16 for "16x", and 0 for "N/A".
int count_in(std::string_view text) { return leading_number(text).value_or(0); }

Part part_of(const QueriedCard& card, std::vector<std::string>& notes) {
  Part part{Part::Kind::gpu, card.name};
  const int lanes = card.lanes > 0 ? card.lanes : card.most_lanes;
  if (card.c2c) {
    notes.push_back(card.bus_id + ": copies cross NVLink-C2C and not PCIe, and the report has no rate for that.");
  } else if (card.generation < 1 || card.generation > highest_generation || lanes < 1 || lanes > most_lanes) {
    notes.push_back(card.bus_id + ": the report does not give its link.");
  } else {
    part.set_link({card.generation, lanes});
    if (lanes < card.most_lanes) {
      notes.push_back(fmt::format(
          "{} runs on {} of its {} lanes, and is planned so. A narrow slot or a riser does that, and so does idling "
          "on some cards; `hostpace probe` measures the link under load.",
          card.bus_id, lanes, card.most_lanes));
    }
  }
  return part;
}

std::optional<Topology> topology_of_query(const std::vector<QueriedCard>& queried, int attached) {
  if (std::ranges::all_of(queried, [](const QueriedCard& card) { return card.name.empty() && card.generation == 0; }))
    return std::nullopt;
  Topology topology;
  add_cards(topology, mapped(queried, [&](const QueriedCard& card) {
              return PciCard{part_of(card, topology.notes), {.bus_id = card.bus_id}};
            }));
  if (attached > std::ssize(queried)) {
    for (Gpu& gpu : topology.gpus) gpu.number.reset();
    topology.notes.push_back(fmt::format("The report shows {} of the machine's {} GPUs.", queried.size(), attached));
  }
  return topology;
}

/// From a line that ends in "GPU 00000000:01:00.0".
std::optional<std::string> heading_bus_id(const PastedLine& line) {
  const std::size_t at = line.text.rfind("GPU ");
  return at == std::string::npos ? std::nullopt : parse_bus_id(line.text.substr(at + std::string_view{"GPU "}.size()));
}

/// Goes by headings and not by indentation, which web pages lose.
class QueryReader {
 public:
  /// False once a second report starts.
  bool read(const PastedLine& line) {
    if (const std::string count = value_after(line, "Attached GPUs"); !count.empty()) {
      if (!cards.empty()) return false;
      attached = count_in(count);
    } else if (const auto bus_id = heading_bus_id(line)) {
      if (std::ranges::count(cards, *bus_id, &QueriedCard::bus_id) > 0) return false;
      if (std::ssize(cards) == most_workers) throw InputError("more than the limit of {} GPUs", most_workers);
      cards.push_back({*bus_id});
      section_ = Section::other;
    } else if (!cards.empty()) {
      read_field(line, cards.back());
    }
    return true;
  }

  std::vector<QueriedCard> cards;
  int attached = 0;

 private:
  enum class Section { other, generation, width };

  void read_field(const PastedLine& line, QueriedCard& card) {
    if (const std::string name = value_after(line, "Product Name"); card.name.empty()) card.name = name;
    if (value_after(line, "GPU C2C Mode") == "Enabled") card.c2c = true;
    // "Max" comes before "Device Max" and "Host Max".
    const int most = count_in(value_after(line, "Max"));
    if (line.has("PCIe Generation")) {
      section_ = Section::generation;
    } else if (line.has("Link Width")) {
      section_ = Section::width;
    } else if (section_ == Section::generation) {
      if (!line.has("Device ") && !line.has("Host ")) card.generation = most;
      if (line.has("Max")) section_ = Section::other;
    } else if (section_ == Section::width && line.has("Max")) {
      card.most_lanes = most;
    } else if (section_ == Section::width) {
      // Without its x, the number may have been cut.
      if (const std::string now = value_after(line, "Current"); now.ends_with('x')) card.lanes = count_in(now);
      section_ = Section::other;
    }
  }

  Section section_ = Section::other;
};

}  // namespace

std::optional<Topology> parse_smi_query(PastedLines lines) {
  QueryReader reader;
  const bool alone = std::ranges::all_of(lines, [&](const PastedLine& line) { return reader.read(line); });
  auto topology = topology_of_query(reader.cards, reader.attached);
  if (topology && !alone) topology->notes.emplace_back("Only the first `nvidia-smi -q` of the paste was read.");
  return topology;
}

std::optional<Topology> parse_smi_query_xml(std::string_view text) {
  if (find_element(text, "nvidia_smi_log") == std::string_view::npos) return std::nullopt;
  const PastedXml xml{text, "nvidia_smi_log", "`nvidia-smi -q -x`"};
  const pugi::xml_node log = xml.document().child("nvidia_smi_log");
  std::vector<QueriedCard> cards;
  for (const pugi::xml_node& gpu : log.children("gpu")) {
    const auto bus_id = parse_bus_id(gpu.attribute("id").value());
    if (!bus_id) throw InputError("line {}: the GPU has no bus id", xml.line_of(gpu));
    const pugi::xml_node link = gpu.child("pci").child("pci_gpu_link_info");
    cards.push_back({*bus_id, gpu.child_value("product_name"),
                     count_in(link.child("pcie_gen").child_value("max_link_gen")),
                     count_in(link.child("link_widths").child_value("max_link_width")),
                     count_in(link.child("link_widths").child_value("current_link_width")),
                     gpu.child_value("c2c_mode") == std::string_view{"Enabled"}});
  }
  return topology_of_query(cards, count_in(log.child_value("attached_gpus")));
}

}  // namespace hostpace
