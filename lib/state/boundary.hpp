#pragma once

#include <optional>

#include "lib/state/transaction.hpp"
#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"

/// What stops a reader at a commit.
namespace omnigraph {

/// The error for a commit whose changes cannot be told, with `reason` as programs read it.
[[nodiscard]] Error diff_refusal(const Commit& commit, std::string_view reason,
                                 const std::string& message, std::string hint,
                                 const std::optional<std::string>& type_name);

/// `resume_id` is the commit to take a baseline at.
[[nodiscard]] Error gap_at(const store::CommitRow& commit, std::string_view cursor = {},
                           std::string_view resume_id = {});

/// The error for a schema boundary that a reader with this filter does not follow.
[[nodiscard]] std::optional<Error> boundary_at(Reading& tx, const store::CommitRow& commit,
                                               const Filter& filter);

/// Why such a reader cannot have the block of `commit`: it is the root, reclaimed, or a boundary.
[[nodiscard]] std::optional<Error> obstacle_at(Reading& tx, const store::CommitRow& commit,
                                               const Filter& filter);

/// The first commit of `view`, from `gap` on, whose graph is readable and whose next commit is too.
/// A baseline there loses nothing that is left.
[[nodiscard]] store::CommitRow resume_point(Reading& tx, const store::View& view,
                                            const store::CommitRow& gap);

/// How the catalog of `commit` stands to its parent's. A merge takes over one that is there
/// already.
[[nodiscard]] inline Span span_of(const store::CommitRow& commit) {
  return commit.sets_catalog() ? Span::one_commit : Span::any;
}

/// Whether `commit` dropped types or properties and erased their data. Cleanup does not hide that.
[[nodiscard]] bool is_hard_drop(Reading& tx, const store::CommitRow& commit);

/// Throws a gap unless cleanup has left at least `needed` of `commit`.
void require_state(const store::CommitRow& commit,
                   store::Retention needed = store::Retention::state);

}  // namespace omnigraph
