// What a comparison comes to, in sentences.

#include "commands/report/comparison.hpp"
#include "findings/comparable.hpp"

namespace hostpace::review {
namespace {

using ChangeGroup = std::vector<const Change*>;

template <class Holds>
ChangeGroup changes_where(const Comparison& comparison, Holds holds) {
  ChangeGroup group;
  for (const Change& change : comparison.changes) {
    if (holds(change)) group.push_back(&change);
  }
  return group;
}

ChangeGroup changes_with(const Comparison& comparison, Verdict verdict) {
  return changes_where(comparison, [=](const Change& change) { return change.verdict == verdict; });
}

std::string change_text(const Change& change) {
  const Reading& reading = change.either();
  if (!change.has_both()) return reading.subject;
  const auto ratio = change.ratio();
  return fmt::format("{}, with {} {} against {}{}", reading.subject, rounded(reading.estimate->value), reading.unit,
                     rounded(change.reference->estimate->value), ratio ? ", " + as_change(*ratio) : "");
}

/// "3 figures got worse; the most: ..."
std::string group_text(const ChangeGroup& group, std::string_view what, std::string_view file = "") {
  const Change& first = *group.front();
  const char* example = group.size() == 1                                      ? ":"
                        : first.verdict <= Verdict::unsure && first.has_both() ? "; the most:"
                                                                               : ", such as";
  return fmt::format("{} {}{} {}{}. ({})", counted(std::ssize(group), "figure"), what, example, file,
                     change_text(first), sources_text(first));
}

/// Empty if the file's facts are the `usual` ones.
std::string differing_facts(const Readings& file, const std::map<std::string, std::string>& usual) {
  std::vector<std::string> parts;
  const auto known = [](const std::string& fact) { return fact.empty() ? "none" : fact; };
  for (const auto& [name, fact] : file.facts) {
    if (const auto other = usual.find(name); other != usual.end() && other->second != fact)
      parts.push_back(fmt::format("its {} is {}, not {}", name, known(fact), known(other->second)));
  }
  return joined(parts, "; ");
}

/// Those that most of the files share.
std::map<std::string, std::string> usual_facts(std::span<const Readings> files) {
  std::map<std::pair<std::string, std::string>, std::size_t> votes;
  std::map<std::string, std::string> usual;
  for (const Readings& file : files) {
    for (const auto& fact : file.facts) {
      if (++votes[fact] * 2 > files.size()) usual.insert(fact);
    }
  }
  return usual;
}

std::string nothing_moved(const Comparison& comparison) {
  const auto judged = changes_where(comparison, [](const Change& change) {
    return change.verdict == Verdict::same || change.verdict == Verdict::unsure;
  });
  return fmt::format("by more than noise and the tolerance of {}, among {}", percent(comparison.tolerance),
                     counted(std::ssize(judged), "figure"));
}

std::vector<Finding> pair_findings(const Comparison& comparison, const FileNames& names) {
  std::vector<Finding> findings;
  for (const auto& [verdict, what] : {std::pair{Verdict::lost, "failed, or had no cell in the second result"},
                                      {Verdict::worse, "got worse"},
                                      {Verdict::better, "got better"}}) {
    if (const ChangeGroup group = changes_with(comparison, verdict); !group.empty())
      findings.push_back({name_of(verdict), group_text(group, what)});
  }
  if (findings.empty()) findings.push_back({"no-change", "Nothing changed " + nothing_moved(comparison) + "."});
  if (const auto facts = differing_facts(comparison.files[1], comparison.files[0].facts); !facts.empty())
    findings.push_back({"other-setup", fmt::format("The set-up of {} differs: {}.", names[1], facts)});
  return findings;
}

std::vector<Finding> node_findings(const Comparison& comparison, const FileNames& names) {
  std::vector<Finding> findings;
  std::map<std::size_t, std::map<Verdict, ChangeGroup>> odd;
  std::vector<std::size_t> worst_first;
  for (const Change* change :
       changes_where(comparison, [](const Change& each) { return each.verdict <= Verdict::better; })) {
    if (!odd.contains(change->file)) worst_first.push_back(change->file);
    odd[change->file][change->verdict].push_back(change);
  }
  for (const std::size_t file : worst_first) {
    std::string text = names[file] + (odd.size() == 1 ? " is the odd one out." : " stands out.");
    for (const auto& [verdict, group] : odd[file])
      text += " It has " + group_text(group, verdict == Verdict::lost ? "fewer than most have"
                                                                      : name_of(verdict) + " than the median");
    findings.push_back({"odd-one-out", text});
  }
  if (findings.empty())
    findings.push_back(
        {"no-odd-one", "No result stands out from the others' spread " + nothing_moved(comparison) + "."});

  const auto usual = usual_facts(comparison.files);
  for (std::size_t file = 0; file < names.size(); ++file) {
    if (const auto facts = differing_facts(comparison.files[file], usual); !facts.empty())
      findings.push_back({"other-setup", fmt::format("The set-up of {} differs from most: {}.", names[file], facts)});
  }
  return findings;
}

}  // namespace

std::vector<Finding> comparison_findings(const Comparison& comparison, const FileNames& names) {
  std::vector<Finding> findings =
      comparison.is_pair() ? pair_findings(comparison, names) : node_findings(comparison, names);
  const auto add = [&](const std::string& kind, const ChangeGroup& group, std::string_view what,
                       std::string_view advice) {
    if (group.empty()) return;
    const std::string file = comparison.is_pair() ? "" : names[group.front()->file] + ", ";
    findings.push_back({kind, group_text(group, what, file).append(advice)});
  };
  add("other-source", changes_where(comparison, std::mem_fn(&Change::changes_source)), "came from another source",
      " Such a comparison never passes.");
  add("unsure", changes_with(comparison, Verdict::unsure), "moved by more than the tolerance, but within noise",
      " More --repeats would settle it.");
  add("unjudged", changes_with(comparison, Verdict::unjudged), "had one trial, and so no interval to judge by",
      " Such a comparison never passes; use --repeats 3 or more.");
  add("unmatched", changes_with(comparison, Verdict::unmatched), "had no match in the first result", "");
  return findings;
}

}  // namespace hostpace::review
