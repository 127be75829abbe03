#include "cli/command.hpp"

#include "cli/machine_options.hpp"
#include "cli/outputs.hpp"
#include "output/topology_views.hpp"

namespace hostpace {
namespace {

class TopologyCommand {
 public:
  explicit TopologyCommand(CLI::App& command) : outputs_(command) {
    command.add_option("MACHINE", name_, machine_help());
  }

  int run() {
    outputs_.open(machine_files({&name_, 1}));
    const Topology topology = machine_named(name_);
    outputs_.write(topology_answer(topology));
    return exit_done;
  }

 private:
  std::string name_ = this_machine_name;
  Outputs outputs_;
};

const bool has_topology_command =
    register_command<TopologyCommand>("topology", "What is connected to what, and where should workers go?");

}  // namespace
}  // namespace hostpace
