// The shipped catalogue, read once.
#pragma once

#include "parts/catalogue.hpp"
#include "parts/names.hpp"

inline const hostpace::cards::Catalogue& shipped() {
  static const hostpace::cards::Catalogue catalogue = hostpace::cards::load_catalogue();
  return catalogue;
}

inline const hostpace::cards::Spec& card_named(const std::string& name) {
  return hostpace::cards::find_card(shipped().cards, name);
}
