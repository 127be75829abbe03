// A file that a command will write.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "results/file_kind.hpp"

namespace hostpace {

/// Standard output, an open descriptor, a pipe or a device: written in place, and only once.
bool is_stream(const std::filesystem::path& path);

class OutputFile {
 public:
  /// "-" is standard output. Throws an InputError at once if the file could not be written, and changes nothing.
  explicit OutputFile(const std::filesystem::path& path);

  /// Whether it can be written more than once, each time replacing the last. A pipe or terminal cannot.
  [[nodiscard]] bool replaceable() const { return replaceable_; }
  [[nodiscard]] bool is_stdout() const { return path_ == "-"; }
  /// Whether writing it would replace anything.
  [[nodiscard]] bool has_content() const;
  /// With links followed.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Whoever reads the file finds all of the old text, or all of the new.
  void write(std::string_view text) const;

 private:
  std::filesystem::path path_;
  bool replaceable_ = false;
};

/// One output file for each rank, under mpirun or srun.
/// Fills in {rank} and {host}. Where several ranks would still write one file, "node.json" becomes "node.3.json".
std::string path_for_this_rank(const std::string& path);

/// Throws an InputError if the file holds anything but an earlier output in this `format`: "json", "csv", "markdown",
/// "html", or "save" for a step. JSON, which other commands read, must also be of this `kind`.
void require_own_kind(const OutputFile& file, std::string_view format, FileKind kind = FileKind::run);

}  // namespace hostpace
