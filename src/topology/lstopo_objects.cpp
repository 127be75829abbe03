#include "topology/lstopo_objects.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "input/error.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

using ObjectType = LstopoObject::Type;

constexpr std::size_t most_lstopo_objects = 100'000;
constexpr std::size_t deepest_lstopo = 100;

struct TypeName {
  std::string_view name;
  ObjectType type;
};
constexpr std::array lstopo_types{TypeName{"Machine", ObjectType::other_cpu_group},
                                  TypeName{"Package", ObjectType::package},
                                  TypeName{"Socket", ObjectType::package},
                                  TypeName{"NUMANode", ObjectType::numa_node},
                                  TypeName{"Core", ObjectType::core},
                                  TypeName{"PU", ObjectType::pu},
                                  TypeName{"Die", ObjectType::other_cpu_group},
                                  TypeName{"Group", ObjectType::other_cpu_group},
                                  TypeName{"L", ObjectType::other_cpu_group},
                                  TypeName{"HostBridge", ObjectType::host_bridge},
                                  TypeName{"PCIBridge", ObjectType::pci_bridge},
                                  TypeName{"Bridge", ObjectType::pci_bridge},
                                  TypeName{"PCI", ObjectType::pci_device},
                                  TypeName{"CoProc", ObjectType::os_device},
                                  TypeName{"Co-Processor", ObjectType::os_device},
                                  TypeName{"GPU", ObjectType::os_device},
                                  TypeName{"OSDev", ObjectType::os_device}};

/// Of text that starts with an object: "L2 L#0", "Group0 L#1", "CoProc(CUDA) ...", "PCIBridge".
std::optional<ObjectType> type_at(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" ([0123456789"));
  const auto* known = std::ranges::find(lstopo_types, word, &TypeName::name);
  if (known == lstopo_types.end()) return std::nullopt;
  const bool numbered = word.size() < text.size() && std::isdigit(static_cast<unsigned char>(text[word.size()])) != 0;
  if (word != "Group" && numbered != (word == "L")) return std::nullopt;
  return text.starts_with("Bridge Host") ? ObjectType::host_bridge : known->type;
}

struct ObjectLine {
  std::size_t indent = 0;  ///< The spaces just before it, so that a log's prefix may vary in width.
  std::string_view text;
  int copies = 1;
};

std::optional<ObjectLine> object_line(std::string_view line) {
  // torchrun, mpirun and grep end their prefixes with a colon, and no space.
  constexpr std::string_view between_words = " \t:";
  for (std::size_t at = 0; (at = line.find_first_not_of(between_words, at)) != std::string_view::npos;
       at = line.find_first_of(between_words, at)) {
    ObjectLine found{.text = line.substr(at)};
    constexpr std::string_view times = " x { ";
    const char* const end = std::from_chars(found.text.begin(), found.text.end(), found.copies).ptr;
    if (const std::string_view rest{end, found.text.end()}; rest.starts_with(times))
      found.text = rest.substr(times.size());
    if (!type_at(found.text)) continue;
    while (found.indent < at && (line[at - found.indent - 1] == ' ' || line[at - found.indent - 1] == '\t'))
      ++found.indent;
    return found;
  }
  return std::nullopt;
}

bool is_machine(const PastedLine& line) {
  return line.has("Machine (") || line.has("Machine L#") || line.has("Machine P#") || line.has("Machine + ") ||
         trimmed(line.text) == "Machine";
}

/// Dots that stand alone, and not at the end of a word of prose.
bool is_elision(const PastedLine& line) {
  const std::size_t dots = std::min({line.text.find("..."), line.text.find("…"), line.text.find("snip")});
  return dots != std::string::npos && (dots == 0 || std::isalnum(static_cast<unsigned char>(line.text[dots - 1])) == 0);
}

}  // namespace

std::optional<int> LstopoObject::number(std::string_view mark) const {
  const auto value = leading_number(word_after(mark));
  return value >= 0 ? value : std::nullopt;
}

std::string LstopoObject::word_after(std::string_view mark) const {
  const std::size_t at = text.find(mark);
  if (at == std::string::npos) return "";
  const std::string rest = text.substr(at + mark.size());
  return rest.starts_with('"') ? rest.substr(1, rest.find('"', 1) - 1) : rest.substr(0, rest.find_first_of(" ()"));
}

LstopoObjects lstopo_objects(PastedLines lines) {
  LstopoObjects objects;
  std::vector<std::pair<std::size_t, std::size_t>> above;  // Indents, and the last object of each one's line.
  for (auto line = std::ranges::find_if(lines, is_machine); line != lines.end() && !line->has("depth 0:"); ++line) {
    const auto found = object_line(line->text);
    if (!found) {
      objects.elided = objects.elided || is_elision(*line);
      continue;
    }
    if (!above.empty() && found->indent <= above.front().first) {
      objects.second_machine = std::any_of(line, lines.end(), is_machine);
      break;
    }
    while (!above.empty() && above.back().first >= found->indent) above.pop_back();
    std::size_t parent = above.empty() ? 0 : above.back().second;
    // An only child follows its parent on the line, after a plus.
    const auto chain = split(found->text, found->text.find(" + ") != std::string_view::npos ? '+' : '\n');
    for (const std::string& text : chain) {
      if (const auto type = type_at(text)) {
        objects.all.push_back({*type, parent, text, found->copies});
        parent = objects.all.size() - 1;
      }
    }
    if (objects.all.size() > most_lstopo_objects || above.size() + chain.size() > deepest_lstopo)
      throw InputError("line {}: this is larger or deeper than lstopo's text of any machine", line->number);
    above.emplace_back(found->indent, parent);
  }
  return objects;
}

}  // namespace hostpace
