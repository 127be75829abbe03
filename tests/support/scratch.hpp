#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace hostpace::test {

/// A temporary folder, removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::filesystem::path& name) const { return path_ / name.relative_path(); }
  /// Creates the folders on the way, and returns the file's path.
  std::string write(const std::filesystem::path& name, std::string_view text) const;
  [[nodiscard]] std::string read(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

/// Other people's data, kept beside the checkout. Tests that read it skip when it is absent.
std::filesystem::path shared_folder();

}  // namespace hostpace::test
