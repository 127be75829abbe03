#include "cli/outputs.hpp"

#include "input/error.hpp"
#include "output/page/page.hpp"
#include "output/text.hpp"
#include "results/result_file.hpp"

namespace hostpace {
namespace {

/// A benchmark's commands write what `run` does.
FileKind kind_written_by(const CLI::App& command) {
  return std::ranges::count(names_of<FileKind>, command.get_name()) > 0
             ? parse_name<FileKind>("kind", command.get_name())
             : FileKind::run;
}

}  // namespace

Outputs::Outputs(CLI::App& command, std::vector<std::string> formats)
    : kind_(kind_written_by(command)),
      measures_(kind_ == FileKind::run || kind_ == FileKind::advise || kind_ == FileKind::trial ||
                kind_ == FileKind::probe) {
  formats.insert(formats.begin(), {"json", "csv", "markdown", "html"});
  command.add_flag("--all", all_, "Show every finding, table and row")->group("Outputs");
  for (const std::string& format : formats) {
    command
        .add_option_function<std::string>(
            "--" + format, [&path = paths_[format]](const std::string& given) { path = path_for_this_rank(given); },
            fmt::format("Write {} here, or with - to standard output alone", format))
        ->type_name("PATH")
        ->group("Outputs");
  }
}

bool Outputs::takes_standard_output() const {
  return std::ranges::any_of(paths_, [](const auto& output) { return output.second == "-"; });
}

void Outputs::resume(const std::string& path, bool finished) {
  resumed_was_finished_ = finished;
  resumed_ = path;
  if (!paths_.at("json")) paths_["json"] = path;
}

Outputs::Target Outputs::target_at(const std::string& path, const std::string& format,
                                   std::span<const std::filesystem::path> inputs) const {
  std::error_code absent;
  const auto is_resumed = [&](const std::filesystem::path& file) {
    return format == "json" && std::filesystem::equivalent(resumed_, file, absent);
  };
  Target target{OutputFile{path}};
  const std::filesystem::path& file = target.file.path();
  if (is_resumed(file)) return target;
  for (const auto& input : inputs) {
    if (std::filesystem::equivalent(input, file, absent))
      throw InputError("{} is an input, and would be lost", input.string());
  }
  require_own_kind(target.file, format, kind_);
  if (!measures_ || !target.file.has_content()) return target;
  for (int number = 1; !target.partial; ++number) {
    std::filesystem::path partial = file;
    partial.replace_extension((number == 1 ? ".partial" : fmt::format(".partial-{}", number)) +
                              file.extension().string());
    target.owns_partial = is_resumed(partial) && !resumed_was_finished_;
    if (target.owns_partial || !std::filesystem::exists(std::filesystem::symlink_status(partial, absent)))
      target.partial.emplace(partial);
  }
  return target;
}

void Outputs::open(const std::vector<std::filesystem::path>& inputs) {
  for (const auto& [format, path] : paths_) {
    if (!path) continue;
    at_place("--" + format, [&] {
      if (path->starts_with("--")) throw InputError("needs a path, or - for standard output");
      const Target target = target_at(*path, format, inputs);
      for (const auto& [other, taken] : files_) {
        const bool clash =
            taken.file.path() == target.file.path() && (target.file.replaceable() || target.file.is_stdout());
        if (clash) throw InputError("--{} writes to {} too", other, *path);
      }
      files_.emplace(format, target);
    });
  }
}

std::string Outputs::render(const Answer& answer, const std::string& format) const {
  if (const auto other = answer.others.find(format); other != answer.others.end()) return other->second;
  if (format == "json") return json_text(answer_json(answer));
  if (format == "csv") return csv_table(answer.spreadsheet());
  if (format == "markdown") return document_as_markdown(answer.document, all_);
  if (format == "html") return document_as_html(answer.document);
  return document_for_terminal(answer.document, style_of_stdout(all_));
}

void Outputs::write(Answer answer) const {
  fill_in_sources(answer.document);
  std::exception_ptr failure;
  const auto attempt = [&](const Target& target, const std::string& format) {
    try {
      (answer.finished ? target.file : target.unfinished()).write(render(answer, format));
    } catch (const std::system_error&) {
      failure = std::current_exception();
      return;
    }
    if (!target.partial) return;
    if (std::error_code absent; answer.finished) {
      if (target.owns_partial) std::filesystem::remove(target.partial->path(), absent);
    } else {
      const std::string note = fmt::format("hostpace: {} was kept, as this run was stopped or failed; see {}",
                                           target.file.path().string(), target.partial->path().filename().string());
      std::fputs((terminal_text(note) + "\n").c_str(), stderr);
    }
  };
  // Files first: a closed pipe on standard output ends the process.
  std::string to_stdout = "text";
  for (const auto& [format, target] : files_) {
    if (target.file.is_stdout()) {
      to_stdout = format;
    } else {
      attempt(target, format);
    }
  }
  attempt({OutputFile{"-"}}, to_stdout);
  if (failure) std::rethrow_exception(failure);
}

void Outputs::checkpoint(const Result& result) {
  if (resume_options().empty()) return;
  try {
    Target& json = files_.at("json");
    json.unfinished().write(result_text(result));
    json.owns_partial = json.partial.has_value();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the last write reports it, beside the table.
  }
}

std::string Outputs::resume_options() const {
  const auto json = files_.find("json");
  if (json == files_.end() || !json->second.file.replaceable()) return "";
  const Target& target = json->second;
  return "--resume " + shell_word(target.unfinished().path().native()) +
         (target.partial ? " --json " + shell_word(target.file.path().native()) : "");
}

}  // namespace hostpace
