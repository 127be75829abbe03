#include "commands/plan/build.hpp"

#include <algorithm>

#include "input/error.hpp"
#include "model/workload.hpp"
#include "parts/fitting.hpp"
#include "parts/names.hpp"

namespace hostpace {
namespace {

constexpr const char* usual_workload = "train-fp16";
// How far a program's speed-up on another CPU may be from that of a benchmark's score, and of one that is rough.
constexpr double cpu_doubt = 1.15;
constexpr double rough_cpu_doubt = 1.25;

template <class Part>
const Part* only(const std::vector<const Part*>& matches) {
  return matches.size() == 1 ? matches.front() : nullptr;
}

/// Those named, each once; or one null, for the machine's own.
template <class Part, class Find>
std::vector<const Part*> parts_named(std::span<const std::string> names, const char* flag, Find find) {
  std::vector<const Part*> parts;
  for (const std::string& name : names) {
    const Part* part = at_place(flag, [&] { return &find(name); });
    if (std::ranges::count(parts, part) == 0) parts.push_back(part);
  }
  return parts.empty() ? std::vector<const Part*>{nullptr} : parts;
}

Build plain_build(const cards::Spec* card, const cards::Processor* cpu) {
  Build build{.box = card != nullptr ? plain_box(*card) : Box{}, .card = card, .cpu = cpu};
  if (cpu != nullptr) {
    build.box.cpus = cpu->threads;
    build.box.whole_cores = cpu->cores;
    build.box.name = cpu->name;
  }
  return build;
}

Build build_in(Topology machine, const cards::Spec* card, const cards::Processor* cpu,
               const cards::Catalogue& catalogue) {
  const cards::Processor* own_cpu =
      machine.cpu.empty() ? nullptr : only(cards::matching_cpus(catalogue.cpus, machine.cpu));
  const cards::Spec* own_card =
      machine.gpus.empty()
          ? nullptr
          : only(cards::matching_cards(catalogue.cards, machine.parts[machine.gpus.front().part].name));
  Build build{.card = card != nullptr ? card : own_card, .cpu = cpu != nullptr ? cpu : own_cpu};
  const std::string& socket = machine.cpu_socket.empty() && own_cpu != nullptr ? own_cpu->socket : machine.cpu_socket;
  if (build.cpu != nullptr && !socket.empty() && !build.cpu->socket.empty()) {
    if (!cards::same_socket(socket, build.cpu->socket)) build.wrong_socket = socket;
  } else if (build.cpu != own_cpu) {
    build.assumed.emplace_back(
        "that the board takes this CPU and keeps all its lanes, though one for another socket would not fit");
  }
  if (auto fit = build.card != own_card ? cards::assumed_to_fit(machine, *build.card) : std::nullopt)
    build.assumed.push_back(std::move(*fit));

  if (cpu != nullptr || (own_cpu != nullptr && !box_of(machine).cpus))
    machine = cards::with_cpu(std::move(machine), *build.cpu);
  if (build.card != nullptr) machine = cards::with_card(std::move(machine), *build.card);
  build.box = box_of(machine);
  return build;
}

}  // namespace

std::vector<Build> builds_of(const PartsAsked& asked, const cards::Catalogue& catalogue) {
  const auto all_cards = parts_named<cards::Spec>(
      asked.cards, "--card", [&](const std::string& name) -> auto& { return cards::find_card(catalogue.cards, name); });
  const auto all_cpus = parts_named<cards::Processor>(
      asked.cpus, "--cpu", [&](const std::string& name) -> auto& { return cards::find_cpu(catalogue.cpus, name); });

  std::vector<Build> builds;
  for (std::size_t place = 0; place < std::max<std::size_t>(asked.machines.size(), 1); ++place) {
    const Topology* machine = asked.machines.empty() ? nullptr : &asked.machines[place];
    for (const cards::Processor* cpu : all_cpus) {
      for (const cards::Spec* card : all_cards) {
        std::vector<std::string> names;
        if (machine != nullptr) names.push_back(machine->name);
        if (cpu != nullptr) names.push_back(cpu->name);
        if (card != nullptr) names.push_back(card->name);
        builds.push_back(machine != nullptr ? build_in(*machine, card, cpu, catalogue) : plain_build(card, cpu));
        builds.back().name = names.empty() ? Box{}.name : joined(names, " + ");
      }
    }
  }
  return builds;
}

Carrier::Carrier(std::span<const Build> builds, const cards::Catalogue& catalogue) : catalogue_(catalogue) {
  for (const Build& build : builds) {
    if (first_card_ == nullptr) first_card_ = build.card;
    if (first_cpu_ == nullptr) first_cpu_ = build.cpu;
    has_other_cards_ = has_other_cards_ || (build.card != nullptr && build.card != first_card_);
    has_other_cpus_ = has_other_cpus_ || (build.cpu != nullptr && build.cpu != first_cpu_);
  }
}

const cards::Spec* Carrier::known_card(const std::string& name) {
  const auto [known, is_new] = cards_.try_emplace(name);
  if (is_new && !name.empty()) known->second = only(cards::matching_cards(catalogue_.cards, name));
  return known->second;
}

const cards::Processor* Carrier::known_cpu(const std::string& name) {
  const auto [known, is_new] = cpus_.try_emplace(name);
  if (is_new && !name.empty()) known->second = only(cards::matching_cpus(catalogue_.cpus, name));
  return known->second;
}

Estimate Carrier::kernel_stretch(const Config& step, const cards::Spec& to, std::vector<std::string>& assumed) {
  const cards::Spec* from = step.card.empty() ? first_card_ : known_card(step.card);
  if (from == nullptr)
    from = at_place("the step's card", [&] { return &cards::find_card(catalogue_.cards, step.card); });
  if (step.card.empty() && has_other_cards_)
    assumed.push_back(fmt::format("that kernels were timed on the {}, as the step records no card", from->name));
  if (from == &to) return {1, 1, 1};
  if (step.workload.empty())
    assumed.push_back(fmt::format("that kernels scale like those of {} (--workload names another)", usual_workload));
  if (to.gib < from->gib && !step.card.empty()) assumed.emplace_back("that the job fits in each card's memory");

  const std::string workload = step.workload.empty() ? usual_workload : step.workload;
  const auto [known, is_new] = stretches_.try_emplace({from, &to, workload, step.kernel});
  if (is_new) {
    known->second = cards::kernel_stretch(step.kernel, *from, to,
                                          at_place("workload", [&] { return cards::workload_named(workload); }));
  }
  return known->second;
}

Estimate Carrier::host_stretch(const Config& step, const cards::Processor& to, std::vector<std::string>& assumed) {
  const cards::Processor* from = known_cpu(step.cpu);
  if (from == nullptr && step.cpu_speed == 0) {
    from = first_cpu_;
    if (has_other_cpus_ || !step.cpu.empty())
      assumed.push_back(
          fmt::format("that host work was timed on the {}, as the step records no known CPU", from->name));
  }
  if (from == &to) return {1, 1, 1};
  const double stretch = (step.cpu_speed > 0 ? step.cpu_speed : from->speed) / to.speed;
  const double doubt = to.rough || step.cpu_speed > 0 || from->rough ? rough_cpu_doubt : cpu_doubt;
  return {stretch, stretch / doubt, stretch * doubt};
}

Box Carrier::carry(Config& step, const Build& build, std::vector<std::string>& assumed) {
  Box box = build.box;
  if (build.card != nullptr) {
    box.kernel_stretch = kernel_stretch(step, *build.card, assumed);
    step.card = build.card->name;
  } else if (!step.card.empty()) {
    assumed.push_back(fmt::format("kernels as quick as on the {} (--card names another)", step.card));
    if (const cards::Spec* own = known_card(step.card); own != nullptr && !box.topology) {
      box = plain_box(*own);
      std::tie(box.cpus, box.whole_cores, box.name) = std::tie(build.box.cpus, build.box.whole_cores, build.box.name);
    }
  }
  const cards::Processor* timed_on = known_cpu(step.cpu);
  box.timed_cpu_speed = step.cpu_speed == 0 && timed_on != nullptr ? timed_on->speed : step.cpu_speed;
  if (build.cpu != nullptr) {
    box.host_stretch = host_stretch(step, *build.cpu, assumed);
    step.cpu = build.cpu->name;
    step.cpu_speed = 0;
  } else if (first_cpu_ != nullptr || !step.cpu.empty() || (box.topology && !box.topology->cpu.empty())) {
    assumed.emplace_back("a CPU as quick as the step was timed on (--cpu names another)");
  }
  return box;
}

}  // namespace hostpace
