
#include <algorithm>
#include <map>
#include <set>

#include "input/error.hpp"
#include "input/words.hpp"
#include "system/system_files.hpp"
#include "topology/reports.hpp"
#include "topology/smi_line.hpp"

namespace hostpace {
namespace {

// Where a column is blank and no tab shows which, a list that reaches this number is of CPUs, not NUMA nodes.
constexpr int above_any_node = 8;
// nvidia-smi has cut lists of single CPUs at about this many characters.
constexpr std::size_t cut_list_length = 12;

/// Unset unless it is a list as nvidia-smi prints one, with rising numbers.
std::optional<CpuSet> rising_list(const std::string& word) {
  try {
    std::int64_t last = -1;
    for (const std::string& range : split(word, ',')) {
      for (const std::string& end : split(range, '-'))
        last = parse_count(end, last + 1, std::numeric_limits<int>::max());
    }
    return parse_cpu_list(word);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

class MatrixReader {
 public:
  /// A log may hold one matrix many times, and `topo -mp` differs from it only where there are NVLinks.
  void add(const SmiRow& row, const std::optional<SmiHeader>& header) {
    if (rows_.empty()) header_ = header;
    SmiRow& first = rows_.emplace(row.gpu, row).first->second;
    bool same =
        header == header_ && first.cells.size() == row.cells.size() && words_of(first.rest) == words_of(row.rest);
    for (std::size_t column = 0; same && column < row.cells.size(); ++column) {
      std::string& cell = first.cells[column];
      std::string other = row.cells[column];
      if (cell == other) continue;
      if (other.starts_with("NV")) std::swap(cell, other);
      same = cell.starts_with("NV") && !other.starts_with("NV");
      if (header_ && column < header_->gpus.size()) behind_nvlink_[std::minmax(row.gpu, header_->gpus[column])] = other;
    }
    if (!same) throw InputError("a second matrix differs from the first here; give one machine at a time");
  }

  std::optional<SmiMatrix> finish() && {
    if (rows_.empty()) return std::nullopt;
    auto numbers = mapped<std::set>(rows_, [](const auto& row) { return row.first; });
    if (header_) numbers.insert(header_->gpus.begin(), header_->gpus.end());
    for (const int number : numbers) {
      places_[number] = matrix_.gpus.size();
      matrix_.gpus.push_back({.number = number});
    }
    matrix_.links.assign(numbers.size(), std::vector<std::string>(numbers.size()));
    if (!header_) matrix_.notes.emplace_back("The header is missing, so there may be more GPUs than these rows.");

    for (Gpu& gpu : matrix_.gpus) {
      const auto row = rows_.find(*gpu.number);
      if (row == rows_.end()) {
        note(gpu, "the row is missing, so the CPUs are unknown");
      } else {
        read_affinity(gpu, row->second);
        read_cells(gpu, row->second);
      }
    }
    mirror();
    matrix_.pcie_links = matrix_.links;
    for (const auto& [pair, label] : behind_nvlink_) {
      const std::size_t a = places_.at(pair.first);
      const std::size_t b = places_.at(pair.second);
      matrix_.pcie_links[a][b] = matrix_.pcie_links[b][a] = label;
    }
    for (const auto& [text, gpus] : gpu_notes_)
      matrix_.notes.push_back(fmt::format("GPU {}: {}.", cpu_list(gpus), text));
    return std::move(matrix_);
  }

 private:
  void note(const Gpu& gpu, const std::string& text) { gpu_notes_[text].insert(*gpu.number); }

  void read_cells(const Gpu& gpu, const SmiRow& row) {
    const std::size_t columns = header_ ? header_->gpus.size() : row.cells.size();
    if (row.cells.size() < columns && !gpu.cpus.empty()) {
      return note(gpu, "a cell is missing from the row, so its links are taken from the other rows");
    }
    for (const auto& [number, label] : cells_by_gpu(row, header_)) {
      if (const auto other = places_.find(number); other != places_.end())
        matrix_.links[places_[row.gpu]][other->second] = label;
    }
  }

  /// A Grace CPU's own node is listed with those of its GPUs' memory, which Linux numbers after every CPU's.
  void read_nodes(Gpu& gpu, const CpuSet& nodes, bool gpu_is_node) {
    if (nodes.size() == 1) {
      gpu.numa_node = *nodes.begin();
    } else if (gpu_is_node || !nodes.contains(*nodes.begin() + 1)) {
      gpu.numa_node = *nodes.begin();
      note(gpu, "several NUMA nodes are listed; the first is taken for the CPUs', and the rest for GPU memory");
    } else {
      note(gpu, "several NUMA nodes are listed, so the nearest is unknown");
    }
  }

  void read_affinity(Gpu& gpu, const SmiRow& row) {
    const auto words = words_of(row.rest);
    const std::size_t columns = header_ ? header_->affinity_columns : words.size();
    if (columns == 0) return note(gpu, "the CPU Affinity column is cut off, so the CPUs are unknown");
    if (words.empty()) return note(gpu, "the CPU affinity is blank or cut off, so the CPUs are unknown");
    if (row.rest.starts_with(words.front())) return note(gpu, "the columns run together, so the CPUs are unknown");

    const std::size_t first_word = row.rest.find(words.front());
    const auto tabs = std::count(row.rest.begin(), row.rest.begin() + static_cast<std::ptrdiff_t>(first_word), '\t');
    const bool blank = words.size() < columns && tabs > 1;
    const auto cpus = blank ? std::nullopt : rising_list(words.front());
    const bool node_follows = columns > 1 && words.size() + (blank ? 1 : 0) == columns;
    if (const auto nodes = node_follows ? rising_list(words[blank ? 0 : 1]) : std::nullopt)
      read_nodes(gpu, *nodes, columns > 2 && rising_list(words.back()));

    if (blank || words.front() == "N/A") return note(gpu, "the CPU affinity is blank, so the CPUs are unknown");
    if (!cpus) return note(gpu, "the CPU affinity is not a list of CPUs, so they are unknown");
    if (words.size() == 1 && columns > 1) {
      return note(gpu, "the row stops in or near its CPU affinity, so the CPUs are unknown");
    }
    if (words.size() < columns && tabs == 0 && *cpus->rbegin() < above_any_node) {
      return note(gpu, "a column is blank, and the number left may be a CPU or a NUMA node, so both are unknown");
    }
    gpu.cpus = *cpus;
    if (words.front().find('-') == std::string::npos && words.front().size() >= cut_list_length) {
      note(gpu, "nvidia-smi may have cut the list of CPUs short; `lscpu` gives each NUMA node's in full");
    }
  }

  /// A link is the same both ways, so a row can stand in for a column that was cropped.
  void mirror() {
    for (std::size_t a = 0; a < matrix_.links.size(); ++a) {
      matrix_.links[a][a] = "X";
      for (std::size_t b = 0; b < a; ++b) {
        std::string& there = matrix_.links[a][b];
        std::string& back = matrix_.links[b][a];
        const bool disagree = !there.empty() && !back.empty() && there != back;
        there = back = disagree ? "" : std::max(there, back);
        if (!there.empty()) continue;
        for (const std::size_t end : {a, b}) {
          note(matrix_.gpus[end], disagree ? "the rows disagree on links among these, which are left unknown"
                                           : "links among these are cut off or run together, and are unknown");
        }
      }
    }
  }

  std::optional<SmiHeader> header_;
  std::map<int, SmiRow> rows_;
  std::map<std::pair<int, int>, std::string> behind_nvlink_;
  std::map<int, std::size_t> places_;
  std::map<std::string, std::set<int>> gpu_notes_;
  SmiMatrix matrix_;
};

}  // namespace

std::optional<SmiMatrix> parse_smi_matrix(PastedLines lines) {
  MatrixReader reader;
  std::optional<SmiHeader> header;
  bool has_rows = false;
  for (const PastedLine& line : lines) {
    const auto parsed = parse_smi_line(line);
    if (const auto* titles = std::get_if<SmiHeader>(&parsed)) header = *titles;
    const auto* row = std::get_if<SmiRow>(&parsed);
    if (row == nullptr || row->of_peers) continue;
    // `topo -p2p` for one GPU, or cut short.
    const bool only_self = row->cells.size() == 1 && row->cells.front() == "X" && words_of(row->rest).empty();
    if (only_self && (has_rows || !header)) continue;
    has_rows = true;
    at_place(fmt::format("line {}", line.number), [&] { reader.add(*row, header); });
  }
  return std::move(reader).finish();
}

}  // namespace hostpace
