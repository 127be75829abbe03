// A dense language model, as far as its size and the form of its weights matter to a card.
#pragma once

#include <optional>
#include <string>

#include "experiment/demand.hpp"
#include "input/units.hpp"

namespace hostpace::cards {

HOSTPACE_NAMED_ENUM(Weights, q4, q8, fp8, fp16, bf16)

struct WeightTraits {
  double bits;  ///< For each parameter, with the scales of quantised blocks.
  Resource arithmetic;
  bool fitted;  ///< The public results have such weights.
};
const WeightTraits& traits_of(Weights weights);

struct LanguageModel {
  double parameters = 0, bytes = 0;
  Weights weights = Weights::q4;
};

/// `size` is the parameters, as in "70B" or "350M", or the weights' bytes, as in "40GB". Without either, it is an 8B
/// model at 4 bits. Throws an InputError that names the flag.
LanguageModel parse_language_model(const std::optional<std::string>& size, const std::optional<std::string>& precision);
/// "8B parameters in q4, 4.90 GB".
std::string to_text(const LanguageModel& model);
/// With the buffers and the cache of a short context.
Bytes footprint_of(const LanguageModel& model);

}  // namespace hostpace::cards
