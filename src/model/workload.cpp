#include "model/workload.hpp"

#include <algorithm>

#include "input/error.hpp"
#include "model/card_fit.hpp"

namespace hostpace::cards {
namespace {

/// The largest networks of the mix ran on no card of 11 GiB.
constexpr Bytes training_footprint{12ULL << 30};
constexpr double ntt_transforms = 8192;

double error_of(const Demand& demand) {
  const double arithmetic = demand.arithmetic == Resource::fp64    ? fitted::fp64_error
                            : demand.arithmetic == Resource::int32 ? fitted::multiply_error
                            : demand.arithmetic == Resource::fp32  ? fitted::fp32_error
                                                                   : fitted::products_error;
  return std::max(demand.operations > 0 ? arithmetic : 1, demand.bytes > 0 ? fitted::bandwidth_error : 1);
}

Workload kernel_workload(std::string name, const Demand& demand, std::string figure, bool products = false) {
  // Hashing is the only work but training whose power draw the data shows.
  return {.name = std::move(name),
          .cost = [=](const Spec& card) { return kernel_cost(card, demand, products, fitted::int32.power_share); },
          .error = error_of(demand),
          .footprint = {static_cast<std::uint64_t>(demand.bytes)},
          .is_kernel = true,
          .figure = std::move(figure)};
}

/// A rate, which has no size of its own.
Workload rate_workload(std::string name, const Demand& demand, std::string figure) {
  Workload workload = kernel_workload(std::move(name), demand, std::move(figure));
  workload.is_kernel = false;
  return workload;
}

Workload training_workload(std::string name, Resource tensor, const TrainingMix& mix, double error) {
  return {.name = std::move(name),
          .cost = [=](const Spec& card) { return training_cost(card, tensor, mix); },
          .error = error,
          .footprint = training_footprint,
          .fitted_on = probe::Range{6.1, 9.0}};
}

Workload language_workload(std::string name, const LanguageModel& model, double error,
                           std::function<Cost(const Spec&)> cost) {
  const Resource arithmetic = traits_of(model.weights).arithmetic;
  return {.name = std::move(name),
          .cost = std::move(cost),
          .error = error,
          .footprint = footprint_of(model),
          .fitted_on = probe::Range{6.0, 12.0},
          .precision = arithmetic == Resource::fp16 ? std::nullopt : std::optional{arithmetic},
          .model = model};
}

std::vector<Workload> all_workloads(int arithmetic, const LanguageModel& model) {
  return {training_workload("train-fp32", Resource::tf32, fitted::train_fp32, fitted::train_fp32_error),
          training_workload("train-fp16", Resource::fp16, fitted::train_fp16, fitted::train_fp16_error),
          language_workload(
              "llm-decode", model, fitted::decode_error,
              [=](const Spec& card) { return decode_cost(card, model, fitted::decode, fitted::int32.power_share); }),
          language_workload("llm-prefill", model, fitted::prefill_error,
                            [=](const Spec& card) { return prefill_cost(card, model, fitted::prefill); }),
          kernel_workload("sgemm", sgemm_demand(), probe::sgemm_name, true),
          rate_workload("bandwidth", {.bytes = 1}, "triad"),
          {.name = "int32",
           .cost = [](const Spec& card) { return integer_cost(card, fitted::int32); },
           .error = fitted::int32_error,
           .fitted_on = probe::Range{5.2, 8.9}},
          rate_workload("fp64", {Resource::fp64, 1}, "fp64"),
          kernel_workload("stream-fp64", stream_demand(arithmetic), probe::stream_name(arithmetic)),
          // A probe sizes its batch of transforms to the card's cache, so two cards' times are not of the same work.
          kernel_workload("ntt", ntt_demand(ntt_transforms), ""),
          kernel_workload("permutations", permutations_demand(usual_items), "")};
}

}  // namespace

std::vector<std::string> workload_names() { return mapped(all_workloads(1, {}), &Workload::name); }

Workload workload_named(std::string_view name, const WorkloadOptions& options) {
  const LanguageModel model = parse_language_model(options.model_size, options.precision);
  Workload found =
      all_workloads(options.arithmetic.value_or(1), model).at(index_of_name("workload", name, workload_names()));
  if (options.arithmetic && found.name != "stream-fp64") throw InputError("--arithmetic is for stream-fp64 alone");
  if (options.model_size && !found.model) throw InputError("--model-size is for llm-decode and llm-prefill");
  if (options.precision && !found.model)
    throw InputError("--precision is for llm-decode, llm-prefill and your own --operations");
  return found;
}

Workload own_workload(const Demand& demand) {
  if (demand.operations <= 0 && demand.bytes <= 0) throw InputError("--operations or --bytes must be above zero");
  const bool products = is_tensor(demand.arithmetic);
  // Its bytes may be the same ones many times over, so they say nothing of its footprint.
  Workload workload = kernel_workload("your work", demand, "", products);
  workload.footprint = {};
  workload.precision = demand.arithmetic;
  return workload;
}

}  // namespace hostpace::cards
