#include <algorithm>
#include <regex>
#include <set>

#include "experiment/config.hpp"
#include "input/error.hpp"
#include "input/words.hpp"
#include "topology/pci_tree.hpp"
#include "topology/reports.hpp"

namespace hostpace {
namespace {

constexpr std::size_t longest_lspci_line = 600;
constexpr std::size_t most_bridges_above = 32;
// On bus 0 of an Intel board, these devices are the ports of the chipset.
constexpr unsigned first_chipset_port = 0x1a;
constexpr unsigned last_chipset_port = 0x1d;

bool has_any(const std::string& text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

/// The tree gives no classes, so a card is told from its maker's other devices by name. Unset for those.
std::optional<Part::Kind> kind_named(const std::string& device) {
  const std::string name = lower_case(device);
  if (has_any(name, {"audio", "usb", "switch", "bridge", "ethernet", "connectx", "bluefield", "nforce", " mcp"}))
    return std::nullopt;
  if (has_any(name, {"nvidia", "10de:"})) {
    // NVSwitches, which an old list of ids does not name.
    return has_any(name, {" 1ac2", ":1ac2", " 1af1", ":1af1", " 22a3", ":22a3"}) ? std::nullopt
                                                                                 : std::optional{Part::Kind::gpu};
  }
  const bool other =
      has_any(name, {"radeon", "instinct", "[arc "}) || (has_any(name, {"intel"}) && has_any(name, {"graphics"}));
  return other ? std::optional{Part::Kind::other_gpu} : std::nullopt;
}

/// A bus, and the way to it.
struct LspciBus {
  unsigned domain = 0;
  unsigned first = 0;
  unsigned last = 0xff;       ///< Of the buses below it.
  std::vector<Part> bridges;  ///< None for the list of host bridges.
  bool on_chipset_port = false;
};

/// Goes by the branch marks and not by columns, as web pages lose the spaces.
class LspciReader {
 public:
  void read(const PastedLine& line) {
    // The marks, then a host bridge's bus or a device.
    static const std::regex start{
        R"((\+-|\\-|(?:^|[\s|:])-(?:\+-|--)?)(?=\[[0-9a-f]{4,8}:[0-9a-f]{2}\]|[01][0-9a-f]\.[0-7]\b))"};
    std::smatch found;
    if (ended_ || line.text.size() > longest_lspci_line || !line.has("-") ||
        !std::regex_search(line.text, found, start))
      return;
    line_ = line.number;
    const auto bars = static_cast<std::size_t>(std::count(line.text.begin(), found[0].second, '|'));
    const std::string marks = found[1];
    const bool is_root = *found[0].second == '[';
    const bool starts_tree = is_root && (marks.ends_with("-+-") || (open_.empty() && marks != "+-" && marks != "\\-"));
    if (starts_tree) {
      prefix_bars_ = bars;
      open_.assign(marks.ends_with("-+-") ? 1 : 0, {});
      return read_branch(found.suffix(), {});
    }
    // Each bar stands for a list above this line's own that has more to come.
    const std::size_t depth = bars - std::min(bars, prefix_bars_);
    if (depth >= open_.size()) throw gap();
    open_.resize(depth + 1);
    LspciBus bus = open_.back();
    if (marks != "+-") open_.pop_back();
    if (bus.bridges.empty() != is_root) throw gap();
    read_branch(found.suffix(), std::move(bus));
  }

  std::optional<Topology> finish() && {
    if (roots_.empty()) return std::nullopt;
    if (!named_) throw InputError("this is `lspci -t`, which names no device; run `lspci -tv` or `nvidia-smi topo -m`");
    Topology topology;
    std::vector<PciCard> cards;
    for (auto& [card, on_chipset_port] : cards_) {
      if (on_chipset_port && intel_ && !virtual_)
        card.above.insert(card.above.begin() + 1, {Part::Kind::chipset, "Chipset"});
      cards.push_back(std::move(card));
    }
    add_cards(topology, std::move(cards));
    if (ended_) topology.notes.emplace_back("Only the first `lspci -tv` of the paste was read.");
    if (!open_.empty()) topology.notes.emplace_back("The tree of `lspci -tv` is cut short, so GPUs may be missing.");
    return topology;
  }

 private:
  [[nodiscard]] InputError gap() const {
    return InputError("line {}: this is `lspci -tv` with lines missing; paste all of it, or run `nvidia-smi topo -m`",
                      line_);
  }

  /// "01.0-[01-04]----00.0-[02-04]--+-00.0  NAME"
  void read_branch(std::string text, LspciBus bus) {
    static const std::regex step{
        R"((?:([01][0-9a-f])\.([0-7]))?(?:-?\[(?:([0-9a-f]{4,8}):)?([0-9a-f]{2})(?:-([0-9a-f]{2}))?\]([-+]*))?)"};
    for (std::smatch found; std::regex_search(text, found, step, std::regex_constants::match_continuous);) {
      const auto number = [&](std::size_t group) { return hex_number(found.str(group)).value_or(0); };
      const std::string bus_id = bus_id_text(bus.domain, bus.first, number(1), number(2));
      if (!found[4].matched) {
        if (found[1].matched && !bus.bridges.empty()) read_device(bus, bus_id, trimmed(found.suffix().str()));
        return;
      }
      const unsigned last = found[5].matched ? number(5) : number(4);
      if (bus.bridges.empty()) {
        bus = {number(3), number(4)};
        bus.bridges.push_back(
            {Part::Kind::host_bridge, fmt::format("Host bridge {:04x}:{:02x}", bus.domain, bus.first)});
        if (!add_root(bus.bridges.front().name)) return;
      } else if (found[1].matched) {
        if (number(4) > bus.last || bus.bridges.size() == most_bridges_above) throw gap();
        if (bus.bridges.size() == 1) {
          bus.on_chipset_port =
              bus.domain == 0 && bus.first == 0 && number(1) >= first_chipset_port && number(1) <= last_chipset_port;
        }
        bus.bridges.push_back({Part::Kind::pci_switch, "Switch " + bus_id});
        bus.first = number(4);
        bus.last = last;
      } else {
        bus.first = number(4);  // A bridge with several buses, as SR-IOV makes.
      }
      if (found.str(6).find('+') != std::string::npos) open_.push_back(bus);
      text = found.suffix();
    }
  }

  /// False where a second tree starts. One without names is often followed by the same with them.
  bool add_root(const std::string& name) {
    if (roots_.contains(name) && !named_) roots_.clear();
    ended_ = !roots_.insert(name).second;
    if (ended_) open_.clear();
    return !ended_;
  }

  void read_device(const LspciBus& bus, const std::string& bus_id, const std::string& name) {
    named_ = named_ || !name.empty();
    if (bus_id == "0000:00:00.0") intel_ = has_any(name, {"Intel", "8086:"});
    // QEMU imitates an Intel chipset, and puts the cards that it passes through on its ports.
    virtual_ = virtual_ || has_any(name, {"82G33", "8086:29c0", "Red Hat", "QEMU", "VMware"});
    const auto kind = kind_named(name);
    if (!kind || !bus_id.ends_with(".0")) return;
    if (std::ssize(cards_) == most_workers) throw InputError("more than the limit of {} GPUs", most_workers);
    cards_.push_back({{{*kind, name}, {.bus_id = bus_id}, 0, without_ports(bus.bridges)}, bus.on_chipset_port});
  }

  std::vector<LspciBus> open_;  ///< Those whose list of devices has more to come.
  std::set<std::string> roots_;
  std::vector<std::pair<PciCard, bool>> cards_;
  std::size_t prefix_bars_ = 0;
  int line_ = 0;
  bool ended_ = false;
  bool named_ = false;
  bool intel_ = false;
  bool virtual_ = false;
};

}  // namespace

std::optional<Topology> parse_lspci_tree(PastedLines lines) {
  if (std::ranges::none_of(lines, [](const PastedLine& line) { return line.has("]-") && line.has("-["); }))
    return std::nullopt;
  LspciReader reader;
  for (const PastedLine& line : lines) reader.read(line);
  return std::move(reader).finish();
}

}  // namespace hostpace
