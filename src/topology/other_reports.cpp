#include <fmt/format.h>

#include <array>

#include "topology/reports.hpp"

namespace hostpace {
namespace {

struct OtherReport {
  std::string_view sign;
  std::string_view what;
};

// The first sign found decides.
constexpr std::array other_reports{
    OtherReport{"<graphs", "NCCL's graph XML, not the topology XML of NCCL_TOPO_DUMP_FILE"},
    OtherReport{"<system", "NCCL's topology XML, without its <cpu> elements"},
    OtherReport{"<pci busid", "a part of NCCL's topology XML, without its <cpu> elements"},
    OtherReport{"<object type=", "a part of hwloc's XML, without its start"},
    OtherReport{"<svg", "a picture"},
    OtherReport{"NVSMI LOG", "`nvidia-smi -q` without the GPUs' names and links"},
    OtherReport{"Link Width", "a part of `nvidia-smi -q`, without the line that starts each GPU"},
    OtherReport{"PCIe Generation", "a part of `nvidia-smi -q`, without the line that starts each GPU"},
    OtherReport{" L#", "a part of lstopo's text, without its first line"},
    OtherReport{"CPU Affinity", "the header of `nvidia-smi topo -m`, without its rows"},
    OtherReport{"= Self", "the legend of `nvidia-smi topo`, without its rows"},
    OtherReport{"P2P Connectivity Matrix", "p2pBandwidthLatencyTest, which does not say how the GPUs are connected"},
    OtherReport{"ROCm System Management", "rocm-smi, and hostpace is for NVIDIA's cards"},
    OtherReport{"NCCL INFO", "NCCL's log, not the topology XML of NCCL_TOPO_DUMP_FILE"},
    OtherReport{"LnkSta:", "`lspci -vv`, not the tree of `lspci -tv`"},
    OtherReport{"controller: ", "`lspci` as a list, not the tree of `lspci -tv`"},
    OtherReport{"controller [03", "`lspci` as a list, not the tree of `lspci -tv`"},
    OtherReport{"+-00.0", "a part of `lspci -tv`, without its first line"},
    OtherReport{"----00.0", "a part of `lspci -tv`, without its first line"},
    OtherReport{"| NVIDIA-SMI", "the table of `nvidia-smi`, which has no links"},
    OtherReport{"Link 0:", "`nvidia-smi nvlink`, which has no PCIe links"},
    OtherReport{"(UUID: GPU-", "`nvidia-smi -L`, which has no links"},
    OtherReport{"Collecting environment", "collect_env without a matrix of the GPUs"},
    OtherReport{"Core(s) per", "`lscpu`, which has no GPUs"},
    OtherReport{"node distances", "`numactl -H`, which has no GPUs"},
};

}  // namespace

std::string why_no_machine(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos)
    return "this is empty. Give the output of `nvidia-smi topo -m`, or the XML from `lstopo machine.xml`";
  for (const auto& [sign, what] : other_reports) {
    if (text.find(sign) != std::string_view::npos)
      return fmt::format("this is {}. Run `nvidia-smi topo -m` or `lstopo machine.xml`, and give all of that", what);
  }
  return "this describes no machine. Give the XML from `lstopo machine.xml`, the output of `nvidia-smi topo -m` with "
         "its rows (GPU0 X ...), or a TOML description with cores_per_socket";
}

}  // namespace hostpace
