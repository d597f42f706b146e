#include "lib/replica/baseline_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/cursor/bookmark.hpp"
#include "lib/replica/history_tables.hpp"

namespace omnigraph::replica {
namespace {

constexpr Paging one_change{.limit = 1, .one_page = true};

// The oldest commit of the branch from which the feed can be read; empty if that is the head, or if
// the source does not tell.
std::string oldest_readable_commit(FeedSource& source, Scope scope) {
  scope.filter.schema_changes = SchemaChanges::all;
  Recorder page;
  try {
    source.poll(
        {.scope = std::move(scope), .start = {Start::From::beginning, {}}, .paging = one_change},
        page);
  } catch (const Error& error) {
    if (error.kind != ErrorKind::gap && error.kind != ErrorKind::conflict) throw;
    return error.obstacle.resume_commit_id;
  }
  if (page.blocks.empty()) return {};
  return page.blocks.front().cause.value_or(Commit{}).parent_id.value_or("");
}

bool predates_rewrite(FeedSource& source, const Scope& scope, const std::string& cursor) {
  try {
    Recorder page;
    source.poll({.scope = scope, .start = Start::at_cursor(cursor), .paging = one_change}, page);
    return false;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy || error.kind == ErrorKind::internal) throw;
    return is_from_before_rewrite(error);
  }
}

std::optional<Commit> commit_if_any(FeedSource& source, const Scope& scope, const std::string& id) {
  try {
    return source.find_commit(id, scope.branch);
  } catch (const Error& error) {
    if (error.kind != ErrorKind::not_found) throw;
    return std::nullopt;
  }
}

// Adds the hard drops among the commits that the baseline skips. `seen` has those that the replica
// has seen, oldest first. A restored backup lacks the last of them, and a store made anew all.
void add_skipped_drops(BaselinePlan& plan, FeedSource& source, const Scope& scope,
                       const std::vector<std::string>& seen) {
  const auto is_known = [&](const auto& id) {
    return commit_if_any(source, scope, id).has_value();
  };
  if (seen.empty() || !is_known(seen.front())) return;
  const std::string& last_seen = *std::find_if(seen.rbegin(), seen.rend() - 1, is_known);
  // Fixed now, or a drop could land between this search and the baseline.
  const std::string end =
      plan.commit.empty() ? source.find_commit("HEAD", scope.branch).id : plan.commit;
  std::vector<std::string> schema_commits;
  try {
    source.list_commits({.branch = scope.branch, .range = last_seen + ".." + end},
                        [&](const Commit& commit) {
                          if (commit.changes_schema) schema_commits.push_back(commit.id);
                        });
  } catch (const Error& error) {
    if (error.kind == ErrorKind::bad_request) return;  // Omnigraph's server lists no range.
    throw;
  }
  plan.commit = end;
  for (const std::string& id : schema_commits) {
    Recorder page;
    try {
      source.commit_changes({.commit = id,
                             .branch = scope.branch,
                             .filter = {.schema_changes = SchemaChanges::all},
                             .paging = one_change},
                            page);
      plan.erasure.add_drops_in(page.blocks.at(0));
    } catch (const Error& error) {
      // Cleanup leaves the steps of a hard drop readable, so this commit is none.
      if (error.kind != ErrorKind::gap) throw;
    }
  }
}

/// Notes the commit of the first block.
struct FirstCommitSink : ChangeSink {
  void begin_block(const Block& block) override {
    if (first.empty()) first = block.cause.value_or(Commit{}).id;
  }
  void change(const Change& /*change*/) override {}

  std::string first;
};

// The commit from which the feed is whole up to the head, and the first commit after `oldest`.
// Another branch may have kept old commits, so a gap can follow them.
std::pair<std::string, std::string> survey_feed(FeedSource& source, const Scope& scope,
                                                std::string oldest) {
  FirstCommitSink sink;
  for (;;) {
    const PollResult result = source.poll(
        {.scope = {scope.branch, {.ops = {Op::remove}, .schema_changes = SchemaChanges::all}},
         .start = {Start::From::after_commit, oldest}},
        sink);
    const std::string resume =
        result.stopped_by ? result.stopped_by->obstacle.resume_commit_id : "";
    if (resume.empty()) return {oldest, sink.first};
    oldest = resume;
  }
}

// A rewrite keeps the ids of the commits that stay, so the oldest of the replica's that the store
// still has tells how far back its history goes.
void require_nothing_lost(Replica& db, FeedSource& source, const Scope& scope,
                          const Commit& whole_from) {
  for (const std::string& id : commits_in_order(db)) {
    const auto commit = commit_if_any(source, scope, id);
    if (!commit) continue;
    if (commit->version >= whole_from.version) return;
    throw Error{
        ErrorKind::conflict,
        fmt::format("the history tables of '{}' must be rebuilt after the rewrite, but they "
                    "hold versions from before commit '{}' that the store has reclaimed",
                    db.label, whole_from.id),
        "copy what you want to keep, and add --allow-data-loss to rebuild them without those"};
  }
}

}  // namespace

void Erasure::add_drops_in(const Block& block) {
  for (const SchemaStep& step : block.schema_changes) {
    if (!step.drops_data() || step.mode != DropMode::hard || hard_drops.contains(step.type_id))
      continue;
    std::optional<Type>& left = hard_drops[step.type_id];
    for (const Type* type : block.catalog->change_order()) {
      if (type->id == step.type_id) left = *type;
    }
  }
}

BaselinePlan plan_baseline(Replica& db, const Mapping& mapping, const ReplicaOptions& options,
                           FeedSource& source, const Scope& scope, const std::string& proposed) {
  const std::string cursor = cursor_if_any(db).value_or("");
  // A server that is not ours has no rewrites and no hard drops.
  const auto reached = decode_if_ours(cursor);
  BaselinePlan plan{proposed};
  plan.erasure.everything = proposed.empty() && reached && predates_rewrite(source, scope, cursor);
  if (!mapping.keeps_history()) {
    if (options.history && proposed.empty()) plan.commit = oldest_readable_commit(source, scope);
    if (reached && !plan.erasure.everything)
      add_skipped_drops(plan, source, scope, {reached->commit});
    return plan;
  }
  if (!plan.erasure.everything) {
    add_skipped_drops(plan, source, scope, commits_in_order(db));
    return plan;
  }

  const std::string oldest = oldest_readable_commit(source, scope);
  plan.commit = oldest;
  const auto [whole_from, first] = survey_feed(source, scope, oldest.empty() ? "HEAD" : oldest);
  if (!options.allow_data_loss)
    require_nothing_lost(db, source, scope, source.find_commit(whole_from, scope.branch));
  // The root has no entities and often no types, which would cost the user's indexes and grants.
  if (!first.empty() && !source.find_commit(oldest, scope.branch).parent_id) plan.commit = first;
  return plan;
}

}  // namespace omnigraph::replica
