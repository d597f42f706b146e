#include "lib/write/problems.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/text/json.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {

bool Problems::full() const {
  const std::scoped_lock lock{mutex_};
  return total_ >= most_;
}

void Problems::add(Problem problem) {
  const std::scoped_lock lock{mutex_};
  ++total_;
  kept_.insert(std::ranges::upper_bound(kept_, problem.line, {}, &Problem::line),
               std::move(problem));
  if (kept_.size() > most_) kept_.pop_back();
}

void Problems::throw_if_any() const {
  const std::scoped_lock lock{mutex_};
  if (total_ > 0) throw as_ == As::bad_input ? as_bad_input() : as_conflicts();
}

Error Problems::as_bad_input() const {
  std::vector<std::string> messages;
  messages.reserve(kept_.size());
  for (const Problem& problem : kept_) {
    messages.push_back(problem.line == 0
                           ? problem.message
                           : fmt::format("line {}: {}", problem.line, problem.message));
  }
  Error error{
      ErrorKind::bad_request, messages.front(),
      fmt::format("nothing was written; correct {} and run the command again",
                  total_ >= most_ ? fmt::format("these first {} problems", most_) : "the input")};
  error.more.assign(messages.begin() + 1, messages.end());
  return error;
}

Error Problems::as_conflicts() const {
  Json conflicts = Json::array();
  std::vector<std::string> messages;
  for (const Problem& problem : kept_) {
    const Type& type = *problem.type;
    Json conflict{{"entity_kind", name_of(type.kind)}, {"type_name", type.name}};
    if (!problem.id.empty()) conflict["entity_id"] = problem.id;
    conflict["kind"] = problem.kind;
    conflict["message"] = problem.message;
    conflicts.push_back(std::move(conflict));
    messages.push_back(
        fmt::format("{} type '{}'{} ({}): {}", name_of(type.kind), type.name,
                    problem.id.empty() ? "" : fmt::format(", entity id '{}'", problem.id),
                    problem.kind, problem.message));
  }
  if (total_ > kept_.size()) messages.push_back(fmt::format("and {} more", total_ - kept_.size()));
  return {
      ErrorKind::conflict, "merge conflicts: " + joined(messages, "; "),
      "nothing was written; 'omnigraph history TYPE ID --branch B' shows how an entity has changed",
      compact({{"merge_conflicts", conflicts}})};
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
