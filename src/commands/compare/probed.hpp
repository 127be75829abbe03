// Either side of a comparison: a card's name, a file that holds one, or a saved probe.
#pragma once

#include "parts/catalogue.hpp"

namespace hostpace::cards {

/// The file that an argument names, less any "#N" that picks one of its cards. Unset for the name of a card.
std::optional<std::filesystem::path> probe_path(const std::string& argument);

struct Resolved {
  Spec card;
  /// Set when the argument could have meant another card too.
  std::optional<Finding> note;
};

/// Throws an InputError.
Resolved resolve_card(const Catalogue& catalogue, const std::string& argument);
/// The catalogue's card if it is there, and otherwise one made from what the driver said.
Spec probed_spec(const Catalogue& catalogue, const probe::CardResult& card);

}  // namespace hostpace::cards
