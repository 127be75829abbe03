// The boxes that a plan compares: each machine, with each card and each CPU.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/box.hpp"
#include "parts/catalogue.hpp"

namespace hostpace {

/// A machine with parts in it. It refers to the catalogue.
struct Build {
  std::string name;  ///< "trx50, RTX 4090": as much as tells it from the others.
  Box box;
  /// Null where neither the command nor the machine names one that the catalogue knows.
  const cards::Spec* card = nullptr;
  const cards::Processor* cpu = nullptr;
  /// What was taken for granted in putting other parts than its own in the machine.
  std::vector<std::string> assumed;
  /// The machine's socket, if the CPU is known to need another.
  std::optional<std::string> wrong_socket;

  [[nodiscard]] int sockets() const { return box.topology ? box.topology->packages.value_or(1) : 1; }
};

struct PartsAsked {
  std::vector<Topology> machines;  ///< None for a plain box.
  std::vector<std::string> cards;
  std::vector<std::string> cpus;
};

/// Throws an InputError for a part that the catalogue does not know.
std::vector<Build> builds_of(const PartsAsked& asked, const cards::Catalogue& catalogue);

/// Carries steps from the parts that they were timed on to a build's. A step that records none is taken to have been
/// timed on those of the first build that has any.
class Carrier {
 public:
  Carrier(std::span<const Build> builds, const cards::Catalogue& catalogue);

  /// Gives `step` the build's card and CPU, and returns the box to predict it on. Adds to `assumed` what it took for
  /// granted. Throws an InputError if the card that the step records is needed and unknown.
  Box carry(Config& step, const Build& build, std::vector<std::string>& assumed);

 private:
  const cards::Spec* known_card(const std::string& name);
  const cards::Processor* known_cpu(const std::string& name);
  Estimate kernel_stretch(const Config& step, const cards::Spec& to, std::vector<std::string>& assumed);
  Estimate host_stretch(const Config& step, const cards::Processor& to, std::vector<std::string>& assumed);

  const cards::Catalogue& catalogue_;
  const cards::Spec* first_card_ = nullptr;
  const cards::Processor* first_cpu_ = nullptr;
  bool has_other_cards_ = false;
  bool has_other_cpus_ = false;
  std::map<std::string, const cards::Spec*> cards_;
  std::map<std::string, const cards::Processor*> cpus_;
  std::map<std::tuple<const cards::Spec*, const cards::Spec*, std::string, Duration>, Estimate> stretches_;
};

}  // namespace hostpace
