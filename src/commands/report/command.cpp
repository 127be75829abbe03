#include "cli/command.hpp"

#include "cli/outputs.hpp"
#include "commands/report/comparison.hpp"

namespace hostpace {
namespace {

class ReportCommand {
 public:
  explicit ReportCommand(CLI::App& command) : command_(command), outputs_(command) {
    command
        .add_option("RESULT", files_,
                    "What a command wrote with --json, or - for standard input. Two: what changed from the first to "
                    "the second. More: which is the odd one out")
        ->type_name("FILE")
        ->required();
    add_parsed_option(command, "--tolerance", "PERCENT", "A smaller difference never counts (default: 5%)",
                      [this](const std::string& text) { tolerance_ = parse_percentage(text); });
  }

  int run() {
    const std::vector<std::filesystem::path> paths{files_.begin(), files_.end()};
    if (paths.size() > 1) return compare(paths);
    const review::Saved saved = review::load_saved(paths.front());
    if (!json_comes_first()) outputs_.set_kind(saved.kind);
    outputs_.open(paths);
    outputs_.write(saved_answer(saved));
    return exit_done;
  }

 private:
  static double parse_percentage(std::string_view text) {
    const bool marked = text.ends_with('%');
    const double number = parse_number(text.substr(0, text.size() - (marked ? 1 : 0)), 0, 100);
    if (!marked && number != 0) throw InputError("{} has no unit; give a percentage such as 5%", in_quotes(text));
    return number / 100;
  }

  /// `report --json before.json after.json` lacks a path, and must not replace one result with a copy of the other.
  [[nodiscard]] bool json_comes_first() const {
    const auto& order = command_.parse_order();
    return std::ranges::find(order, command_.get_option("--json")) <
           std::ranges::find(order, command_.get_option("RESULT"));
  }

  [[nodiscard]] int compare(const std::vector<std::filesystem::path>& paths) {
    outputs_.open(paths);
    const review::Comparison comparison{paths, tolerance_};
    outputs_.write(comparison_answer(comparison, outputs_.all()));
    return comparison.passed() ? exit_done : exit_failed;
  }

  const CLI::App& command_;
  Outputs outputs_;
  std::vector<std::string> files_;
  double tolerance_ = 0.05;
};

const bool has_report_command = register_command<ReportCommand>("report", "Show or compare saved results.");

}  // namespace
}  // namespace hostpace
