#include <fmt/ranges.h>

#include <algorithm>

#include "commands/compare/comparison.hpp"
#include "commands/probe/probe.hpp"
#include "input/error.hpp"
#include "input/files.hpp"
#include "parts/names.hpp"

namespace hostpace::cards {
namespace {

constexpr Bytes longest_probe{16 << 20};

Resolved card_named(const Catalogue& catalogue, const std::string& text) {
  Resolved resolved{find_card(catalogue.cards, text)};
  std::vector<std::string> others;
  for (const Spec* card : matching_cards(catalogue.cards, text)) {
    if (card->name != resolved.card.name) others.push_back(card->name);
  }
  if (!others.empty()) {
    resolved.note = {"assumed-card", fmt::format("lspci gives one name to several laptop cards. This is for the {}. If "
                                                 "yours is the {}, name that instead.",
                                                 resolved.card.name, fmt::join(others, " or the "))};
    resolved.note->weight = Weight::warning;
  }
  return resolved;
}

/// `pick` is what follows the '#', if there is one.
const probe::CardResult& picked(const std::vector<probe::CardResult>& cards, const std::optional<std::string>& pick) {
  if (cards.empty()) throw InputError("it holds no card");
  if (pick) return cards[parse_count(*pick, 0, std::ssize(cards) - 1)];
  if (std::ranges::count(cards, cards[0].name, &probe::CardResult::name) != std::ssize(cards))
    throw InputError("it holds different cards; add #0 to #{} to pick one", cards.size() - 1);
  return cards[0];
}

}  // namespace

std::optional<std::filesystem::path> probe_path(const std::string& argument) {
  const std::filesystem::path path = argument.substr(0, argument.rfind('#'));
  // What lspci prints may hold a slash, but it holds spaces and brackets too.
  const bool looks_like_path = path.has_parent_path() && (argument.find_first_of(" [") == std::string::npos ||
                                                          argument[0] == '/' || argument[0] == '.');
  std::error_code unknown;
  const bool is_file =
      path == "-" || looks_like_path || path.extension() == ".json" || std::filesystem::is_regular_file(path, unknown);
  return is_file ? std::optional{path} : std::nullopt;
}

Resolved resolve_card(const Catalogue& catalogue, const std::string& argument) {
  const auto path = probe_path(argument);
  if (!path) return card_named(catalogue, argument);
  const std::string file = path->string();
  if (const auto same = matching_cards(catalogue.cards, argument);
      same.size() == 1 && !path->has_parent_path() && !path->has_extension()) {
    throw InputError("{0} is both a file here and a card; give ./{0} or 'NVIDIA {1}'", argument, same[0]->name);
  }
  const std::string text = trimmed(read_input(*path, longest_probe));
  if (path->extension() != ".json" && !text.starts_with('{'))
    return at_place(file == "-" ? "standard input" : file, [&] { return card_named(catalogue, text); });
  const auto cards = probe::probe_from(parse_json(text, file), file).cards;
  const auto pick = file == argument ? std::nullopt : std::optional{argument.substr(file.size() + 1)};
  return {at_place(argument, [&] { return probed_spec(catalogue, picked(cards, pick)); })};
}

Spec probed_spec(const Catalogue& catalogue, const probe::CardResult& card) {
  constexpr double mib = 1 << 20;
  Spec spec;
  const auto known = matching_cards(catalogue.cards, card.name);
  if (known.size() == 1 && known[0]->sms == card.multiprocessors) {
    spec = *known[0];
  } else {
    const auto architecture = catalogue.architectures.find(card.compute_capability);
    if (architecture == catalogue.architectures.end())
      throw InputError("architecture {} is unknown; describe it with --catalogue FILE",
                       in_quotes(card.compute_capability));
    spec = {.name = card.name,
            .capability = card.compute_capability,
            .architecture = architecture->second,
            .kind = card.name.find("GeForce") != std::string::npos ? Kind::geforce : Kind::server,
            .sms = static_cast<double>(card.multiprocessors),
            .mhz = card.rated_mhz,
            .gib = static_cast<double>(card.memory.count) / mib / 1024,
            .gbps = card.rated_gbps,
            .l2_mib = static_cast<double>(card.cache.count) / mib};
  }
  spec.watts = card.watts_limit.value_or(spec.watts);
  spec.probed = card;
  return spec;
}

}  // namespace hostpace::cards
