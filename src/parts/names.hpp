// Finding the card or the CPU that a name stands for.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "parts/card.hpp"
#include "parts/processor.hpp"

namespace hostpace::cards {

/// The cards that a name, or what a program printed, could stand for.
std::vector<const Spec*> matching_cards(std::span<const Spec> cards, std::string_view text);
/// Throws an InputError that lists the candidates, unless there is exactly one. lspci gives the versions of a laptop
/// card one name between them; that stands for the weakest.
const Spec& find_card(std::span<const Spec> cards, std::string_view text);

std::vector<const Processor*> matching_cpus(std::span<const Processor> cpus, std::string_view text);
/// Those that a name which stands for none may be a slip for.
std::vector<const Processor*> cpus_near(std::span<const Processor> cpus, std::string_view text);
/// Throws an InputError that lists the candidates, unless there is exactly one.
const Processor& find_cpu(std::span<const Processor> cpus, std::string_view text);

}  // namespace hostpace::cards
