// Taking out of a document's fields whatever names a person, a host, a file or a card.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace hostpace {

/// The fields that came from the user or the system, and not from hostpace.
struct Withheld {
  /// A second text of a kind gets a number, "COMMAND2", so that rows can still be told apart.
  void add(const std::string& text, const std::string& kind);
  void add(const Withheld& other);

  /// Texts that are private as a whole, each with the word that stands for it.
  std::map<std::string, std::string> stand_ins;
  /// Texts that may hold this host's or this user's name, such as a kernel's release. No other is searched for those.
  std::set<std::string> foreign;
};

/// Gives a function that replaces the withheld texts in a field, also where they are quoted for a shell or cut short in
/// a message, and then whatever looks like a path, a URL, an address or a GPU's serial.
std::function<void(std::string& field)> redactor(const Withheld& withheld);

}  // namespace hostpace
