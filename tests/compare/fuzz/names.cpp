// Any text gives a card, a CPU, a model's size and a catalogue, or an InputError.

#include "parts/names.hpp"

#include <algorithm>
#include <cstdlib>

#include "input/error.hpp"
#include "model/language_model.hpp"
#include "parts/catalogue.hpp"

namespace {

template <class Action>
void allowing_refusal(Action action) {
  try {
    action();
  } catch (const hostpace::InputError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hostpace::cards;
  // A few of each kind: every look-up reads them all.
  static const Catalogue few = [] {
    Catalogue made = load_catalogue();
    std::erase_if(made.cards, [](const Spec& card) {
      return std::ranges::none_of(std::array{"2070", "3080", "100", "6000", "TITAN X"},
                                  [&](const char* part) { return card.name.find(part) != std::string::npos; });
    });
    std::erase_if(made.cpus, [](const Processor& cpu) { return cpu.name.find("795") == std::string::npos; });
    return made;
  }();
  const std::string text{reinterpret_cast<const char*>(data), size};
  allowing_refusal([&] {
    if (const Spec* card = &find_card(few.cards, text); std::ranges::count(matching_cards(few.cards, text), card) != 1)
      std::abort();
  });
  allowing_refusal([&] { find_cpu(few.cpus, text); });
  allowing_refusal([&] {
    if (!(parse_language_model(text, {}).bytes > 0)) std::abort();
  });
  allowing_refusal([&] {
    Catalogue extended = few;
    extend(extended, text, "fuzzed.toml");
  });
  return 0;
}
