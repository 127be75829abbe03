#include "parts/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "input/error.hpp"
#include "parts/name_words.hpp"

namespace hostpace::cards {
namespace {

/// From the worst to the best. A name is `short_form` when it leaves out only what no other part of its number has.
enum class Fit { none, part, short_form, without_family, whole };

bool has_digit(const std::string& word) { return word.find_first_of("0123456789") != std::string::npos; }
bool is_size(const std::string& word) { return word.ends_with("gb") && has_digit(word); }
/// Such as "4090" or "t4", and not the 9 of a Ryzen 9.
bool is_model(const std::string& word) {
  static const std::set<std::string> tiers{"e5", "i3", "i5", "i7", "i9", "w3", "w5", "w7", "w9"};
  return word.size() > 1 && has_digit(word) && !is_size(word) && !tiers.contains(word);
}

bool holds(const Words& all, const Words& some) {
  return std::ranges::all_of(
      some, [&](const std::string& word) { return std::ranges::count(all, word) >= std::ranges::count(some, word); });
}

/// Words that say what line a part belongs to, which its number says too.
bool is_family(const Spec& card, const std::string& word) {
  // There was a Quadro 6000 before the Quadro RTX 6000.
  return word == "gtx" || (word == "rtx" && !card.name.starts_with("Quadro"));
}
bool is_family(const Processor& /*cpu*/, const std::string& word) {
  // A CPU's suffix, such as the WX of 5995WX, has one or two letters.
  return !is_model(word) && (word.size() > 2 || word == "w" || has_digit(word));
}

/// What may be added to its name.
Words extras_of(const Spec& card) { return {fmt::format("{}gb", card.gib)}; }
Words extras_of(const Processor& /*cpu*/) { return {}; }

/// "RTX 8000" is short for the Quadro RTX 8000, but a GTX 780 is another card than the GTX 780 Ti.
bool may_be_left_out(const std::string& word) {
  static const std::set<std::string> optional{"2", "4", "pcie", "quadro", "sxm"};
  return is_size(word) || optional.contains(word);
}

template <class Item>
Fit fit_of(const Words& typed, const Item& item, const std::string& item_name) {
  const Words name = name_words(item_name);
  if (joined(typed, "") == joined(name, "") || std::ranges::is_permutation(typed, name)) return Fit::whole;
  Words own = name;
  std::erase_if(own, [&](const std::string& word) { return is_family(item, word); });
  Words allowed = extras_of(item);
  append(allowed, name);
  const bool is_part = holds(allowed, typed);
  // A number is enough to name a part, but "TITAN X" is not.
  if (std::ranges::any_of(own, is_model) && (joined(typed, "") == joined(own, "") || (is_part && holds(typed, own))))
    return Fit::without_family;
  if (!is_part) return Fit::none;
  const auto is_given = [&](const std::string& word) {
    return holds(typed, {word}) || is_family(item, word) || may_be_left_out(word);
  };
  return std::ranges::all_of(name, is_given) ? Fit::short_form : Fit::part;
}

template <class Item>
std::vector<const Item*> best_fits(std::span<const Item> items, std::string_view name, Fit least = Fit::part) {
  constexpr std::size_t most_words = 32;
  // Each entry that is like another is looked up as a catalogue is read, so the usual case must be quick.
  if (const auto same = std::ranges::find(items, name, &Item::name); same != items.end()) return {&*same};
  const Words typed = name_words(name);
  if (typed.empty() || typed.size() > most_words) return {};
  std::vector<std::pair<Fit, const Item*>> fits;
  Fit best = Fit::none;
  for (const Item& item : items) {
    Fit fit = fit_of(typed, item, item.name);
    for (const std::string& other : item.also) fit = std::max(fit, fit_of(typed, item, other));
    fits.emplace_back(fit, &item);
    best = std::max(best, fit);
  }
  std::vector<const Item*> found;
  for (const auto& [fit, item] : fits) {
    if (fit >= (best > Fit::short_form ? best : Fit::part)) found.push_back(item);
  }
  if (best < least || (best == Fit::part && found.size() == 1)) found.clear();
  return found;
}

template <class Item>
std::string listed(const std::vector<const Item*>& items) {
  constexpr std::size_t most = 12;
  const Words names = mapped(std::span{items}.first(std::min(items.size(), most)), &Item::name);
  return fmt::format("{}{}", fmt::join(names, ", "), items.size() > most ? ", ..." : "");
}

/// A laptop card is another chip than the desktop card of its number.
bool is_other_kind(const Words& typed, const Spec& card) {
  const auto is_typed = [&](const char* word) { return holds(typed, {word}); };
  return std::ranges::any_of(std::array{"laptop", "maxq", "embedded", "m"}, is_typed) != (card.kind == Kind::laptop);
}
bool is_other_kind(const Words& /*typed*/, const Processor& /*cpu*/) { return false; }

/// A part is close if it has the same number, and one word more or less. A CPU may also have one in place of another.
template <class Item>
std::vector<const Item*> near_to(std::span<const Item> items, std::string_view name) {
  const Words typed = name_words(name);
  const auto number = std::ranges::find_if(typed, is_model);
  std::vector<const Item*> near;
  for (const Item& item : number == typed.end() ? items.first(0) : items) {
    const Words own = name_words(item.name);
    if (!holds(own, {*number}) || is_other_kind(typed, item)) continue;
    const auto foreign = std::ranges::count_if(typed, [&](const std::string& word) { return !holds(own, {word}); });
    const auto unsaid = std::ranges::count_if(own, [&](const std::string& word) {
      return !holds(typed, {word}) && !is_family(item, word) && (word == "quadro" || !may_be_left_out(word));
    });
    if ((std::is_same_v<Item, Processor> ? std::max(foreign, unsaid) : foreign + unsaid) <= 1) near.push_back(&item);
  }
  return near;
}

template <class Item>
std::string suggestion(std::span<const Item> items, std::string_view name) {
  const auto near = near_to(items, name);
  return near.empty() ? "" : fmt::format("did you mean {}? If not, ", listed(near));
}

/// What a text says about cards.
struct Search {
  std::vector<const Spec*> found;
  /// What it gives as a card's name, and the catalogue lacks.
  std::optional<std::string> unknown;
  /// How many different things it names.
  int named = 0;
  bool has_choice = false;
};

Search search_cards(std::span<const Spec> cards, std::string_view text) {
  constexpr std::size_t most_mentions = 200;
  if (text.size() > longest_paste) return {};
  // A user's own name may have fields too. But the 4 of "GPU 4: A100" is not that of SXM4.
  const Fit least = text.find_first_of(",:\n") == std::string_view::npos ? Fit::part : Fit::without_family;
  if (auto found = best_fits(cards, text, least); !found.empty()) return {.found = std::move(found), .named = 1};
  Search search;
  auto mentions = card_mentions(text);
  // Beside the maker's name, fields without it are something else.
  if (std::ranges::any_of(mentions, &Mention::certain))
    std::erase_if(mentions, [](const Mention& mention) { return !mention.certain; });
  if (mentions.size() > most_mentions) return {};
  for (const Mention& mention : mentions) {
    const auto readings = readings_of(mention.text);
    const std::size_t before = search.found.size();
    bool known = false;
    for (const std::string& reading : readings) {
      for (const Spec* card : best_fits(cards, reading)) {
        known = true;
        if (std::ranges::count(search.found, card) == 0) search.found.push_back(card);
      }
    }
    search.named += search.found.size() > before ? 1 : 0;
    search.has_choice = search.has_choice || readings.size() > 1;
    if (!known && mention.certain) return {.unknown = mention.text};
  }
  // The driver has one name for the RTX 3080 of 10 GB and that of 12.
  if (const auto gib = memory_mentioned(text); gib && search.found.size() == 1) {
    auto sized = best_fits(cards, fmt::format("{} {}GB", search.found[0]->name, *gib), Fit::whole);
    if (sized.size() == 1) search.found = std::move(sized);
  }
  return search;
}

void refuse_what_is_no_card(std::string_view text) {
  if (text.size() > longest_paste) throw InputError("{} is too long to be a card's name", in_quotes(text));
  const Words words = name_words(text);
  const auto has = [&](const char* word) { return holds(words, {word}); };
  if (has("mig")) {
    throw InputError(
        "{} is a MIG slice, and slices are not predicted. Name the whole card, or measure the slice with hostpace "
        "probe",
        in_quotes(text));
  }
  if (has("device") && has("controller") && lower_case(text).find("corporation device") != std::string::npos) {
    throw InputError("lspci does not know this card's name, in {}; give the line from nvidia-smi -L instead",
                     in_quotes(text));
  }
}

/// nvidia-smi's table prints "RTX 4070 ..." for the SUPER, the Ti SUPER and the laptop card.
void refuse_cut_names(std::string_view text) {
  if (text.size() > longest_paste || text.find("...") == std::string_view::npos) return;
  for (const Mention& mention : card_mentions(text)) {
    if (mention.certain && mention.text.ends_with("..."))
      throw InputError("the name {} is cut short; give the line from nvidia-smi -L instead", in_quotes(mention.text));
  }
}

/// Clouds and shops write "8x H100 SXM".
void refuse_counted_cards(std::span<const Spec> cards, const std::string& text) {
  static const std::regex counted{R"(\s*\d{1,3}\s*(?:[xX*]|×)\s*(.+)|(.+?)\s+(?:[xX*]|×)\s*\d{1,3}\s*)"};
  std::smatch parts;
  if (text.size() > longest_line || !std::regex_match(text, parts, counted)) return;
  const std::string name = parts[parts[1].matched ? 1 : 2];
  if (search_cards(cards, name).found.empty()) return;
  throw InputError("{} holds a count; name the card alone, as {}. For several GPUs, use hostpace plan with --gpus",
                   in_quotes(text), in_quotes(name));
}

}  // namespace

std::vector<const Spec*> matching_cards(std::span<const Spec> cards, std::string_view text) {
  return search_cards(cards, text).found;
}

const Spec& find_card(std::span<const Spec> cards, std::string_view text) {
  refuse_cut_names(text);
  const Search search = search_cards(cards, text);
  const auto& found = search.found;
  // nvidia-smi -L lists slices under their card. A user's own entry may still have that word in its name.
  if (found.empty() || text.find("MIG-") != std::string_view::npos) refuse_what_is_no_card(text);
  if (found.size() == 1) return *found[0];
  if (search.named > 1) throw InputError("this names different cards; give one of them: {}", listed(found));
  if (found.empty() && !search.unknown && trimmed(text).find('\n') != std::string::npos)
    throw InputError(
        "no line names an NVIDIA card; give a name from hostpace compare --list, or what nvidia-smi -L prints");
  if (found.empty()) {
    const std::string name = search.unknown.value_or(std::string{text});
    refuse_counted_cards(cards, name);
    throw InputError("unknown card {}; {}see hostpace compare --list, or add it with --catalogue FILE", in_quotes(name),
                     suggestion(cards, readings_of(name.substr(0, longest_line))[0]));
  }
  if (search.has_choice && std::ranges::count(found, Kind::laptop, &Spec::kind) == std::ssize(found))
    return **std::ranges::min_element(found, {}, [](const Spec* card) { return std::pair{card->watts, card->gib}; });
  throw InputError("{} could be any of: {}", in_quotes(text), listed(found));
}

std::vector<const Processor*> matching_cpus(std::span<const Processor> cpus, std::string_view text) {
  const auto found = best_fits(cpus, text);
  return found.empty() ? best_fits(cpus, cpu_mention(text)) : found;
}

std::vector<const Processor*> cpus_near(std::span<const Processor> cpus, std::string_view text) {
  return near_to(cpus, cpu_mention(text));
}

const Processor& find_cpu(std::span<const Processor> cpus, std::string_view text) {
  const auto found = matching_cpus(cpus, text);
  if (found.size() == 1) return *found[0];
  if (!found.empty()) throw InputError("{} could be any of: {}", in_quotes(text), listed(found));
  throw InputError("unknown CPU {}; {}see hostpace compare --list-cpus", in_quotes(text),
                   suggestion(cpus, cpu_mention(text)));
}

}  // namespace hostpace::cards
