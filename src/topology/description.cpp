#include <algorithm>
#include <map>

#include "experiment/config.hpp"
#include "input/error.hpp"
#include "input/toml.hpp"
#include "input/words.hpp"
#include "topology/load.hpp"

namespace hostpace {
namespace {

constexpr int description_format = 1;
constexpr int most_sockets = 16;
constexpr int most_cores_in_socket = 512;
constexpr int most_threads_in_core = 8;
constexpr std::size_t most_hubs = 512;
constexpr std::size_t deepest_hub = 16;
constexpr double least_gbps = 0.01;
constexpr double most_gbps = 100'000;
/// Two gen5 x16 ports of one root complex carried this between them on a Threadripper PRO 7955WX, against 114 on two.
constexpr double usual_root_complex_gbps = 73;

/// A table whose keys have been checked, and whose errors name the line.
class Keys {
 public:
  Keys(const toml::table& table, const std::vector<std::string>& known) : place_(place_of(table.source())) {
    for (const auto& entry : table) {
      at_place(place_of(entry.first.source()), [&] {
        const std::string& key = known[index_of_name("key", entry.first.str(), known)];
        if (!nodes_.emplace(key, &entry.second).second) throw InputError("{} is given twice", key);
      });
    }
  }

  template <class Parse>
  [[nodiscard]] auto read(const std::string& key, Parse parse) const {
    using Value = std::optional<decltype(parse(std::string{}))>;
    const auto found = nodes_.find(key);
    if (found == nodes_.end()) return Value{};
    return at_place(place_of(found->second->source()) + ": " + key,
                    [&] { return Value{parse(scalar_text(*found->second))}; });
  }
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const {
    return read(key, [](std::string value) { return value; });
  }
  [[nodiscard]] std::optional<int> count(const std::string& key, int most) const {
    return read(key, [&](const std::string& value) { return static_cast<int>(parse_count(value, 1, most)); });
  }
  [[nodiscard]] std::optional<double> rate(const std::string& key) const {
    return read(key, [](const std::string& value) { return parse_number(value, least_gbps, most_gbps); });
  }
  template <class Value>
  [[nodiscard]] Value needed(std::optional<Value> value, std::string_view example) const {
    if (!value) throw InputError("{}: this needs a line such as {}", place_, example);
    return std::move(*value);
  }

  [[nodiscard]] std::vector<Keys> tables(const std::string& key, const std::vector<std::string>& known) const {
    std::vector<Keys> all;
    const auto found = nodes_.find(key);
    if (found == nodes_.end()) return all;
    if (!found->second->is_array_of_tables()) {
      throw InputError("{}: start each with a line [[{}]]", place_of(found->second->source()), key);
    }
    for (const toml::node& node : *found->second->as_array()) all.emplace_back(*node.as_table(), known);
    return all;
  }
  [[nodiscard]] const std::string& place() const { return place_; }

 private:
  std::string place_;
  std::map<std::string, const toml::node*> nodes_;
};

enum class NvlinkReach { none, pairs, all };

NvlinkReach parse_nvlink(const std::string& text) {
  if (lower_case(trimmed(text)) == "pairs") return NvlinkReach::pairs;
  if (const auto all = switch_named(text)) return *all ? NvlinkReach::all : NvlinkReach::none;
  throw InputError(R"({} is not true (all cards are joined), "pairs" or false)", in_quotes(text));
}

class DescriptionReader {
 public:
  Topology read(const Keys& top) && {
    static_cast<void>(top.count("format", description_format));
    topology_.about = top.text("about").value_or("");
    topology_.cpu = trimmed(top.text("cpu").value_or(""));
    topology_.cpu_socket = trimmed(top.text("cpu_socket").value_or(""));
    topology_.memory_gbps = top.rate("memory_gbps");
    topology_.socket_link_gbps = top.rate("socket_link_gbps");
    add_sockets(top);
    for (const Keys& root : top.tables("root_complex", {"name", "gbps", "on"})) add_root_complex(root);
    for (const Keys& hub : top.tables("chipset", {"name", "link", "on"})) add_hub(hub, Part::Kind::chipset, "Chipset");
    for (const Keys& hub : top.tables("switch", {"name", "link", "on"})) add_hub(hub, Part::Kind::pci_switch, "Switch");
    for (const Keys& gpu : top.tables("gpu", {"name", "link", "on", "count"})) add_gpus(gpu);
    topology_.links = pcie_labels(topology_);
    join_gpus(top);
    return std::move(topology_);
  }

 private:
  /// CPUs are numbered as Linux usually does: one thread of every core, then their siblings.
  void add_sockets(const Keys& top) {
    const int sockets = top.count("sockets", most_sockets).value_or(1);
    const int each = top.needed(top.count("cores_per_socket", most_cores_in_socket), "cores_per_socket = 8");
    const int threads = top.count("threads_per_core", most_threads_in_core).value_or(1);
    const int with_siblings = top.count("smt_cores", each).value_or(each);
    topology_.packages = topology_.numa_nodes = sockets;
    topology_.cores = sockets * each;
    topology_.pus = sockets * (each + with_siblings * (threads - 1));
    if (topology_.pus > most_cpus) throw InputError("{}: more than the limit of {} CPUs", top.place(), most_cpus);

    for (int socket = 0; socket < sockets; ++socket) {
      CpuSet cpus;
      for (int own = 0; own < each; ++own) {
        const int core = socket * each + own;
        for (int thread = 0; thread < (own < with_siblings ? threads : 1); ++thread) {
          const int number =
              thread == 0 ? core : sockets * each + ((thread - 1) * sockets + socket) * with_siblings + own;
          topology_.cpus.push_back({number, core});
          cpus.insert(number);
        }
      }
      const auto package = topology_.add(Part{Part::Kind::package, fmt::format("Package {}", socket), 0, cpus});
      const auto node = topology_.add(Part{Part::Kind::numa_node, fmt::format("NUMA node {}", socket), package, cpus});
      add_place(fmt::format("socket{}", socket),
                {topology_.add(Part{Part::Kind::host_bridge, "Host bridge", node}), socket, node});
    }
  }

  /// Something that cards and switches can be plugged into.
  struct Place {
    std::size_t part;
    int socket;
    std::size_t node;
  };

  void add_place(std::string name, Place place) {
    name = with_underscores(lower_case(trimmed(name)));
    if (std::ranges::count(names_, name) > 0) throw InputError("the name {} is taken", in_quotes(name));
    if (names_.size() == most_hubs) throw InputError("more than the limit of {} switches", most_hubs);
    if (topology_.ancestors(place.part).size() > deepest_hub) throw InputError("switches are nested too deeply");
    names_.push_back(std::move(name));
    places_.push_back(place);
  }

  [[nodiscard]] Place place_named_by(const Keys& keys) const {
    const auto index = keys.read("on", [&](const std::string& name) {
      return index_of_name("socket, chipset or earlier switch", name, names_);
    });
    return places_[index.value_or(0)];
  }

  std::size_t add_linked(const Keys& keys, Part part) {
    part.set_link(keys.needed(keys.read("link", parse_link), R"(link = "gen4x16")"));
    return topology_.add(std::move(part));
  }

  void add_hub(const Keys& keys, Part::Kind kind, const std::string& noun) {
    const auto name = keys.text("name");
    Place place = place_named_by(keys);
    place.part = add_linked(keys, {kind, name ? noun + " " + *name : noun, place.part});
    at_place(keys.place(), [&] { add_place(name.value_or(noun), place); });
  }

  void add_root_complex(const Keys& keys) {
    const auto name = keys.text("name");
    Place place = place_named_by(keys);
    place.part = topology_.add(Part{.kind = Part::Kind::host_bridge,
                                    .name = name ? "Root complex " + *name : "Root complex",
                                    .parent = place.node,
                                    .shared_gbps = keys.rate("gbps").value_or(usual_root_complex_gbps)});
    at_place(keys.place(), [&] { add_place(name.value_or("root_complex"), place); });
  }

  void add_gpus(const Keys& keys) {
    const Place place = place_named_by(keys);
    for (int left = keys.count("count", most_workers).value_or(1); left > 0; --left) {
      Gpu gpu{.part = add_linked(keys, {Part::Kind::gpu, keys.text("name").value_or(""), place.part}),
              .cpus = topology_.parts[place.node].cpus,
              .numa_node = place.socket,
              .number = static_cast<int>(topology_.gpus.size())};
      at_place(keys.place(), [&] { topology_.add(std::move(gpu)); });
    }
  }

  /// `p2p` is for the way over PCIe: cards that NVLink joins always have peer access.
  void join_gpus(const Keys& top) {
    const auto p2p = top.read("p2p", parse_switch);
    const NvlinkReach reach = top.read("nvlink", parse_nvlink).value_or(NvlinkReach::none);
    for (std::size_t b = 0; b < topology_.gpus.size(); ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        if (reach == NvlinkReach::all || (reach == NvlinkReach::pairs && a / 2 == b / 2)) {
          topology_.links[a][b] = topology_.links[b][a] = "NV";
        } else if (p2p) {
          topology_.stated_p2p[{a, b}] = *p2p;
        }
      }
    }
  }

  Topology topology_;
  std::vector<std::string> names_;
  std::vector<Place> places_;
};

}  // namespace

Topology parse_description(std::string_view text, const std::string& file) {
  const toml::table table = parse_toml(text, file);
  require_format(table, description_format, file);
  return DescriptionReader{}.read(
      {table,
       {"format", "about", "cpu", "cpu_socket", "p2p", "nvlink", "sockets", "cores_per_socket", "threads_per_core",
        "smt_cores", "memory_gbps", "socket_link_gbps", "root_complex", "chipset", "switch", "gpu"}});
}

}  // namespace hostpace
