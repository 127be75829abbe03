#include "parts/catalogue.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <functional>

#include "input/error.hpp"
#include "input/files.hpp"
#include "input/toml.hpp"
#include "parts/name_words.hpp"
#include "parts/names.hpp"

namespace hostpace::cards {
namespace {

constexpr Bytes longest_catalogue{1 << 20};
constexpr std::size_t most_entries = 2000;

struct Key {
  std::string name;
  std::function<void(const toml::node&)> read;
  bool required = false;
};
using Keys = std::vector<Key>;

/// It is required if `value` starts out below its least.
Key number_key(std::string name, double& value, double least, double most) {
  return {std::move(name),
          [=, &value](const toml::node& node) { value = parse_number(scalar_text(node), least, most); }, value < least};
}

Key count_key(std::string name, int& value, int least, int most) {
  return {
      std::move(name),
      [=, &value](const toml::node& node) { value = static_cast<int>(parse_count(scalar_text(node), least, most)); },
      value < least};
}

Key switch_key(std::string name, bool& value) {
  return {std::move(name), [&value](const toml::node& node) {
            if (!node.is_boolean()) throw InputError("needs true or false");
            value = node.value_or(false);
          }};
}

Key text_key(std::string name, std::string& value) {
  return {std::move(name), [&value](const toml::node& node) { value = trimmed(scalar_text(node)); }};
}

Key link_key(Link& link) {
  return {"link", [&link](const toml::node& node) { link = parse_link(scalar_text(node)); }};
}

Key also_key(std::vector<std::string>& names) {
  return {"also", [&names](const toml::node& node) {
            if (!node.is_array()) throw InputError("needs a list of names");
            for (const toml::node& other : *node.as_array()) names.push_back(scalar_text(other));
          }};
}

Keys lane_keys(Lanes& lanes) {
  constexpr double least = 0.01;
  constexpr double most = 1e5;
  return {number_key("fp32", lanes.fp32, least, most),
          number_key("fp64", lanes.fp64, least, most),
          number_key("multiply", lanes.multiply, least, most),
          number_key("logic", lanes.logic, least, most),
          number_key("shift", lanes.shift, least, most),
          number_key("fp16", lanes.fp16, 0, most),
          number_key("tf32", lanes.tf32, 0, most),
          number_key("fp8", lanes.fp8, 0, most)};
}

void read_keys(const toml::table& entry, const Keys& keys) {
  const auto names = mapped(keys, &Key::name);
  for (const auto& [name, node] : entry) {
    if (std::ranges::count(names, name.str()) == 0) throw InputError("{}", unknown_name("key", name.str(), names));
  }
  for (const Key& key : keys) {
    if (const toml::node* node = entry.get(key.name)) {
      at_place(key.name, [&] { key.read(*node); });
    } else if (key.required) {
      throw InputError("{} is missing", key.name);
    }
  }
}

/// For a key that is read before the others, as it gives them their starting values.
Key read_earlier(std::string name) {
  return {std::move(name), [](const toml::node&) {}};
}

const Architecture& architecture_named(const Catalogue& catalogue, const toml::node& node) {
  if (!node.is_string()) throw InputError("write a compute capability in quotes, such as \"8.6\"");
  const auto found = catalogue.architectures.find(scalar_text(node));
  if (found != catalogue.architectures.end()) return found->second;
  const auto known = mapped(catalogue.architectures, [](const auto& entry) { return entry.first; });
  throw InputError("{}", unknown_name("architecture", scalar_text(node), known));
}

void add_architecture(Catalogue& catalogue, const std::string& name, const toml::table& entry) {
  parse_number(name, 1, 1000);
  Architecture made = entry.contains("like") ? architecture_named(catalogue, *entry.get("like")) : Architecture{};
  Keys keys = lane_keys(made.lanes);
  keys.insert(
      keys.end(),
      {read_earlier("like"), link_key(made.link), number_key("sgemm_share", made.sgemm_share, 0.01, 1),
       number_key("memory_share", made.memory_share, 0.01, 1), number_key("boost_margin", made.boost_margin, 1, 2),
       number_key("watts", made.watts, 0, 1000), number_key("at_mhz", made.at_mhz, 0, 1e5)});
  read_keys(entry, keys);
  if ((made.watts > 0) != (made.at_mhz > 0)) throw InputError("give both watts and at_mhz, or neither");
  catalogue.architectures[name] = made;
}

/// It replaces one of the same name.
template <class Item>
void put(std::vector<Item>& items, Item made) {
  if (name_words(made.name).empty()) throw InputError("a name needs a word or number of its own");
  std::erase_if(items, [&](const Item& item) {
    return item.name.size() == made.name.size() && boost::iequals(item.name, made.name);
  });
  items.push_back(std::move(made));
  if (items.size() > most_entries) throw InputError("a catalogue holds at most {} of them", most_entries);
}

void add_cpu(Catalogue& catalogue, const std::string& name, const toml::table& entry) {
  constexpr int most_cores = 512;
  constexpr int most_threads_in_core = 8;
  Processor made;
  if (const toml::node* like = entry.get("like"))
    at_place("like", [&] { made = find_cpu(catalogue.cpus, scalar_text(*like)); });
  made.name = name;
  made.also.clear();
  read_keys(entry, {read_earlier("like"), also_key(made.also), count_key("cores", made.cores, 1, most_cores),
                    count_key("threads", made.threads, 1, most_cores * most_threads_in_core),
                    count_key("fast_cores", made.fast_cores, 0, most_cores), number_key("speed", made.speed, 10, 1e5),
                    switch_key("rough", made.rough), text_key("socket", made.socket)});
  if (made.threads < made.cores || made.threads > made.cores * most_threads_in_core)
    throw InputError("{} cannot have {}", counted(made.cores, "core"), counted(made.threads, "thread"));
  put(catalogue.cpus, std::move(made));
}

void add_card(Catalogue& catalogue, const std::string& name, const toml::table& entry) {
  constexpr int most_joined = 1024;
  Spec made;
  if (const toml::node* like = entry.get("like"))
    at_place("like", [&] { made = find_card(catalogue.cards, scalar_text(*like)); });
  made.name = name;
  made.also.clear();
  if (const toml::node* architecture = entry.get("architecture")) {
    made.architecture = architecture_named(catalogue, *architecture);
    made.capability = scalar_text(*architecture);
    made.link = made.architecture.link;
  }
  if (made.capability.empty()) throw InputError("give its architecture, such as \"8.6\", or a card that it is like");

  Keys keys = lane_keys(made.architecture.lanes);
  keys.insert(keys.end(),
              {read_earlier("like"),
               read_earlier("architecture"),
               also_key(made.also),
               switch_key("ecc", made.ecc),
               link_key(made.link),
               switch_key("p2p", made.p2p),
               number_key("nvlink_gbps", made.nvlink_gbps, 0, 1e5),
               count_key("nvlink_cards", made.nvlink_cards, 2, most_joined),
               {"kind", [&](const toml::node& node) { made.kind = parse_name<Kind>("kind", scalar_text(node)); }},
               number_key("sms", made.sms, 1, 1e4),
               number_key("mhz", made.mhz, 50, 1e5),
               number_key("gib", made.gib, 0.01, 1e4),
               number_key("gbps", made.gbps, 1, 1e6),
               number_key("l2_mib", made.l2_mib, 0, 2048),
               number_key("watts", made.watts, 1, 1e4)});
  read_keys(entry, keys);
  if (entry.contains("kind") && !entry.contains("p2p")) made.p2p = !made.is_geforce();
  put(catalogue.cards, std::move(made));
}

/// In the order of the file, so that an entry can be like an earlier one.
template <class Add>
void add_entries(Catalogue& catalogue, const toml::node& section, Add add) {
  if (!section.is_table()) throw InputError("{}: needs a table of entries, by name", place_of(section.source()));
  for (const auto& entry : in_file_order(*section.as_table())) {
    const std::string name{entry.first->str()};
    at_place(place_of(entry.second->source()) + ": " + in_quotes(name), [&] {
      if (!entry.second->is_table()) throw InputError("needs a table of keys");
      add(catalogue, name, *entry.second->as_table());
    });
  }
}

}  // namespace

void extend(Catalogue& catalogue, std::string_view text, const std::string& file) {
  const toml::table table = parse_toml(text, file);
  const std::vector<std::string> sections{"architecture", "card", "cpu"};
  for (const auto& [name, node] : table) {
    if (std::ranges::count(sections, name.str()) == 0)
      throw InputError("{}: {}", place_of(node.source()), unknown_name("section", name.str(), sections));
  }
  if (const toml::node* section = table.get("architecture")) add_entries(catalogue, *section, add_architecture);
  if (const toml::node* section = table.get("card")) add_entries(catalogue, *section, add_card);
  if (const toml::node* section = table.get("cpu")) add_entries(catalogue, *section, add_cpu);
}

Catalogue load_catalogue(const std::vector<std::filesystem::path>& files) {
  std::vector all{shipped_folder("cards") / "architectures.toml", shipped_folder("cards") / "cards.toml",
                  shipped_folder("cpus") / "cpus.toml"};
  append(all, files);
  Catalogue catalogue;
  for (const auto& file : all) extend(catalogue, read_input(file, longest_catalogue), file);
  return catalogue;
}

}  // namespace hostpace::cards
