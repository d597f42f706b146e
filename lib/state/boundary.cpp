#include "lib/state/boundary.hpp"

#include <fmt/format.h>

#include "lib/state/state.hpp"

namespace omnigraph {

Error diff_refusal(const Commit& commit, std::string_view reason, const std::string& message,
                   std::string hint, const std::optional<std::string>& type_name) {
  Error error{ErrorKind::conflict, message, std::move(hint)};
  error.obstacle = {commit.id, commit.id, std::string{reason}, {}, type_name.value_or("")};
  return error;
}

namespace {

// The first type of a boundary whose step the filter does not follow.
std::optional<std::string> stopping_type(Reading& tx, const store::CommitRow& commit,
                                         const Filter& filter) {
  using Action = SchemaStep::Action;
  if (!commit.boundary || filter.schema_changes == SchemaChanges::none) return commit.boundary;
  const bool all = filter.schema_changes == SchemaChanges::all;
  const auto before = tx.catalog(commit.parent_catalog);
  const auto after = tx.catalog(commit.catalog);
  if (!all || !filter.types.empty()) {
    if (auto type = type_that_took_a_name(*before, *after)) return type;
  }
  bool drops_types = false;
  for (const SchemaStep& step : steps_between(*before, *after, span_of(commit))) {
    if (step.reshapes && !all && !step.evolving) return step.type_name;
    drops_types = drops_types || step.action == Action::drop_type;
  }
  if (all || !drops_types) return std::nullopt;
  auto counts = count_entities(tx, tx.commit_at(commit.parent));
  for (const Type* type : before->change_order()) {
    if (after->find(*type) == nullptr && counts[type->number] > 0) return type->name;
  }
  return std::nullopt;
}

}  // namespace

Error gap_at(const store::CommitRow& commit, std::string_view cursor, std::string_view resume_id) {
  Error error{ErrorKind::gap, fmt::format("change feed gap at commit '{}'", commit.id),
              "cleanup has reclaimed it; take a baseline with 'omnigraph changes baseline'"};
  error.obstacle = {commit.id, std::string{resume_id}, "gap", std::string{cursor}};
  return error;
}

std::optional<Error> boundary_at(Reading& tx, const store::CommitRow& commit,
                                 const Filter& filter) {
  const auto type = stopping_type(tx, commit, filter);
  if (!type) return std::nullopt;
  return diff_refusal(
      commit, "schema_boundary",
      fmt::format("commit '{}' is a schema boundary: it changes the shape of type '{}'", commit.id,
                  *type),
      filter.schema_changes == SchemaChanges::all
          ? "--schema-changes cannot carry --type past a name that another type once had; take a "
            "baseline with 'omnigraph changes baseline'"
          : "add --schema-changes to have its steps carried, or take a baseline with 'omnigraph "
            "changes baseline'",
      type);
}

std::optional<Error> obstacle_at(Reading& tx, const store::CommitRow& commit,
                                 const Filter& filter) {
  if (commit.seq == store::Seq::root) {
    return diff_refusal(commit, "parentless_commit",
                        fmt::format("commit '{}' has no first parent, and so no diff", commit.id),
                        "take a baseline with 'omnigraph changes baseline'", std::nullopt);
  }
  if (commit.reclaimed()) return gap_at(commit);
  return boundary_at(tx, commit, filter);
}

store::CommitRow resume_point(Reading& tx, const store::View& view, const store::CommitRow& gap) {
  store::CommitRow point = gap;
  tx.scan_chain(view, gap.seq, [&](const store::CommitRow& next) {
    if (point.retention <= store::Retention::state && !next.reclaimed()) return false;
    point = next;
    return true;
  });
  return point;
}

bool is_hard_drop(Reading& tx, const store::CommitRow& commit) {
  if (!commit.changes_schema || tx.commit_at(commit.parent).retention != store::Retention::record)
    return false;
  // Only a hard drop leaves a retained commit without its parent's graph.
  if (!commit.reclaimed()) return true;
  // A rewrite can fold the changes of a gap into it, and then its steps are not all that it did.
  if (commit.counts.total() > 0) return false;
  // The event of the erasure follows that of the commit.
  const JournalEvent next = tx.event_at(tx.event_of(commit).seq + 1);
  return !next.commit_id && next.tool == "schema apply";
}

void require_state(const store::CommitRow& commit, store::Retention needed) {
  if (commit.retention <= needed) return;
  Error error = gap_at(commit);
  error.hint = "cleanup has reclaimed the graph as it was there; name a later commit";
  throw Error{error};
}

}  // namespace omnigraph
