// The cards and CPUs that hostpace knows, from its own files and the user's.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "parts/card.hpp"
#include "parts/processor.hpp"

namespace hostpace::cards {

struct Catalogue {
  /// By compute capability.
  std::map<std::string, Architecture> architectures;
  std::vector<Spec> cards;
  std::vector<Processor> cpus;
};

/// Adds a TOML text's entries, which replace any of the same name. Throws an InputError that names the line.
void extend(Catalogue& catalogue, std::string_view text, const std::string& file);
/// The shipped catalogue, extended by these files.
Catalogue load_catalogue(const std::vector<std::filesystem::path>& files = {});

}  // namespace hostpace::cards
