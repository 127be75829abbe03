#include "cli/command.hpp"

#include <fmt/ranges.h>

#include "cli/outputs.hpp"
#include "commands/compare/comparison.hpp"

namespace hostpace {
namespace {

class CompareCommand {
 public:
  explicit CompareCommand(CLI::App& command) : outputs_(command) {
    command.add_option("CARDS", sides_,
                       "FROM and TO: each a card's name, what lspci or nvidia-smi printed, or a saved probe");
    command.add_option("--workload", workload_, joined(cards::workload_names()))->type_name("NAME");
    add_parsed_option(command, "--arithmetic", "N", "Multiply-adds for each element of stream-fp64 (default: 1)",
                      [this](const std::string& text) {
                        options_.arithmetic = static_cast<int>(parse_count(text, 1, most_arithmetic));
                      });
    command
        .add_option(
            "--model-size", options_.model_size,
            "For llm-decode and llm-prefill: parameters, such as 70B, or bytes of weights, such as 40GB (default: 8B)")
        ->type_name("SIZE");
    add_parsed_option(command, "--operations", "N", "Of your own work, such as 2e12; a multiply-add is two",
                      [this](const std::string& text) { own().operations = parse_number(text, 0, most_operations); });
    add_parsed_option(
        command, "--bytes", "SIZE", "That your own work reads from memory, plus those that it writes",
        [this](const std::string& text) { own().bytes = static_cast<double>(parse_bytes(text, most_bytes).count); });
    command
        .add_option("--precision", options_.precision,
                    "Of your own work: fp32 (default), fp64, int32, tf32, fp16, bf16, fp8. Of a model's weights: q4 "
                    "(default), q8, fp8, fp16, bf16")
        ->type_name("NAME");
    add_parsed_option(command, "--memory", "SIZE", "What the work needs on the card, to see whether it fits",
                      [this](const std::string& text) { footprint_ = parse_bytes(text, most_bytes); });
    command.add_option("--catalogue", catalogues_, "More cards and CPUs, as TOML")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command.add_flag("--list", list_, "Show the cards that are known, and stop")
        ->excludes("--json", "--csv", "--markdown", "--html");
    command.add_flag("--list-cpus", list_cpus_, "Show the CPUs that plan knows, and stop")
        ->excludes("--json", "--csv", "--markdown", "--html", "--list");
    for (const std::string& name : cards::host_axes()) {
      add_parsed_option(command, "--" + name, "VALUE", axis_named(name).help, [this, name](const std::string& text) {
        host_[name] = text;
      })->group("A step on FROM, to see what the host would eat of the gain");
    }
  }

  int run() {
    const cards::Catalogue catalogue = cards::load_catalogue(catalogues_);
    if (list_ || list_cpus_) {
      OutputFile{"-"}.write(list_ ? cards_for_terminal(catalogue) : cpus_for_terminal(catalogue));
      return exit_done;
    }
    if (sides_.size() != 2) {
      throw InputError(
          "name two cards, in quotes if they hold spaces: hostpace compare 1080ti \"RTX 3090\" --workload train-fp32");
    }
    const cards::Resolved from = resolve_card(catalogue, sides_[0]);
    const cards::Resolved to = resolve_card(catalogue, sides_[1]);
    cards::Comparison comparison = compare(from.card, to.card, workload());
    for (const auto& note : {from.note, to.note}) {
      if (note) comparison.findings.push_back(*note);
    }
    if (!host_.empty()) add_host_effect(comparison, host_);
    std::vector inputs = catalogues_;
    for (const std::string& side : sides_) inputs.push_back(cards::probe_path(side).value_or(""));
    outputs_.open(inputs);
    outputs_.write(comparison_answer(comparison));
    return exit_done;
  }

 private:
  static constexpr int most_arithmetic = 1'000'000;
  static constexpr double most_operations = 1e24;
  static constexpr Bytes most_bytes{1'000'000'000'000'000};

  Demand& own() { return own_ ? *own_ : own_.emplace(); }

  [[nodiscard]] cards::Workload workload() const {
    if (own_ && (!workload_.empty() || options_.arithmetic || options_.model_size))
      throw InputError("give either --workload, or your own --operations and --bytes");
    if (!own_ && workload_.empty()) {
      throw InputError("the answer depends on the work: give --workload ({}), or --operations and --bytes",
                       fmt::join(cards::workload_names(), ", "));
    }
    std::optional<Demand> own = own_;
    if (own && options_.precision)
      at_place("--precision", [&] { own->arithmetic = parse_arithmetic(*options_.precision); });
    cards::Workload chosen = own ? cards::own_workload(*own) : cards::workload_named(workload_, options_);
    chosen.footprint = footprint_.value_or(chosen.footprint);
    return chosen;
  }

  Outputs outputs_;
  std::vector<std::string> sides_;
  std::string workload_;
  cards::WorkloadOptions options_;
  std::optional<Demand> own_;
  std::optional<Bytes> footprint_;
  std::vector<std::filesystem::path> catalogues_;
  std::map<std::string, std::string> host_;
  bool list_ = false, list_cpus_ = false;
};

const bool has_compare_command =
    register_command<CompareCommand>("compare", "How much faster would that card be, and why?");

}  // namespace
}  // namespace hostpace
