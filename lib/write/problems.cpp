#include "lib/write/problems.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/strings.hpp"

namespace omnigraph {

bool Problems::full() const {
  const std::scoped_lock lock{mutex_};
  return kept_.size() >= most_ || total_ >= most_counted;
}

void Problems::add(Problem problem) {
  const std::scoped_lock lock{mutex_};
  if (watcher_) watcher_(problem);
  ++total_;
  Kept fresh{std::move(problem)};
  if (const Type* type = std::exchange(fresh.problem.type, nullptr)) {
    fresh.type_kind = type->kind;
    fresh.type_name = type->name;
  }
  if (as_ == As::bad_input) {
    const auto equal = std::ranges::find_if(
        kept_, [&](const Kept& kept) { return kept.problem.message == fresh.problem.message; });
    if (equal != kept_.end()) {
      fresh.count += equal->count;
      fresh.problem.line = std::min(fresh.problem.line, equal->problem.line);
      kept_.erase(equal);
    }
  }
  const auto place = std::ranges::upper_bound(kept_, fresh.problem.line, {},
                                              [](const Kept& kept) { return kept.problem.line; });
  kept_.insert(place, std::move(fresh));
  if (kept_.size() > most_) kept_.pop_back();
}

void Problems::throw_if_any() const {
  const std::scoped_lock lock{mutex_};
  if (total_ > 0) throw as_ == As::bad_input ? as_bad_input() : as_conflicts();
}

Error Problems::as_bad_input() const {
  const bool cut_short = kept_.size() >= most_ || total_ >= most_counted;
  std::vector<std::string> messages;
  for (const auto& [problem, type_kind, type_name, count] : kept_) {
    std::string& message = messages.emplace_back(
        problem.line == 0 ? problem.message
                          : fmt::format("line {}: {}", problem.line, problem.message));
    if (count > 1) message += fmt::format(" ({}{} times)", cut_short ? "at least " : "", count);
  }
  Error error{ErrorKind::bad_request, messages.front(),
              fmt::format("nothing was written; correct {} and run the command again",
                          kept_.size() >= most_ ? fmt::format("these first {} problems", most_)
                                                : "the input")};
  error.more.assign(messages.begin() + 1, messages.end());
  return error;
}

Error Problems::as_conflicts() const {
  std::vector<MergeConflict> conflicts;
  std::vector<std::string> messages;
  std::vector<std::string> notes;
  for (const auto& [problem, type_kind, type_name, count] : kept_) {
    conflicts.push_back({std::string{name_of(type_kind)}, type_name, problem.id,
                         std::string{problem.kind}, problem.message, problem.values});
    messages.push_back(
        fmt::format("{} type '{}'{} ({}): {}", name_of(type_kind), type_name,
                    problem.id.empty() ? "" : fmt::format(", entity id '{}'", problem.id),
                    problem.kind, problem.message));
    notes.insert(notes.end(), problem.notes.begin(), problem.notes.end());
  }
  if (total_ > kept_.size()) messages.push_back(fmt::format("and {} more", total_ - kept_.size()));
  Error error{ErrorKind::conflict,
              "merge conflicts: " + joined(messages, "; "),
              conflicts_hint_,
              {.merge_conflicts = std::move(conflicts)}};
  error.notes = std::move(notes);
  return error;
}

Problem divergence(const Type& type, std::string_view id, bool was_there, bool on_both_sides) {
  const auto conflict = [&](std::string_view kind, std::string_view what) {
    return Problem{fmt::format("{} for id '{}'", what, id), 0, kind, &type, std::string{id}};
  };
  if (!on_both_sides) return conflict("delete_vs_update", "delete/update conflict");
  return was_there ? conflict("divergent_update", "divergent update")
                   : conflict("divergent_insert", "divergent insert");
}

}  // namespace omnigraph
