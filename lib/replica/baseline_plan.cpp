#include "lib/replica/baseline_plan.hpp"

#include <fmt/format.h>

#include <tuple>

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
    // Only our own stores are ever rewritten.
    std::ignore = Bookmark::decode(cursor, Bookmark::Use::cursor);
    Recorder page;
    source.poll({.scope = scope, .start = Start::at_cursor(cursor), .paging = one_change}, page);
    return false;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy || error.kind == ErrorKind::internal) throw;
    return is_from_before_rewrite(error);
  }
}

// A hard drop reclaims all commits before its own, so that one is where the feed resumes.
BaselinePlan plan_for_unseen_drop(Replica& db, FeedSource& source, const Scope& scope,
                                  const std::string& resume_commit) {
  Recorder page;
  try {
    source.commit_changes({.commit = resume_commit.empty() ? "HEAD" : resume_commit,
                           .branch = scope.branch,
                           .filter = {.schema_changes = SchemaChanges::all},
                           .paging = one_change},
                          page);
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy || error.kind == ErrorKind::internal) throw;
  }
  if (page.blocks.empty()) return {};
  BaselinePlan plan{page.blocks[0].cause.value_or(Commit{}).id, erasure_in(page.blocks[0])};
  plan.erasure.covers_gap = true;
  return plan.erasure.any() && !has_commit(db, plan.commit) ? plan : BaselinePlan{};
}

/// The commits that a feed has whole after some commit.
struct WholeRun : ChangeSink {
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
  WholeRun run;
  for (;;) {
    const PollResult result = source.poll(
        {.scope = {scope.branch, {.ops = {Op::remove}, .schema_changes = SchemaChanges::all}},
         .start = {Start::From::after_commit, oldest}},
        run);
    const std::string resume =
        result.stopped_by ? result.stopped_by->obstacle.resume_commit_id : "";
    if (resume.empty()) return {oldest, run.first};
    oldest = resume;
  }
}

// A rewrite keeps the ids of the commits that stay, so the oldest of the replica's that the store
// still has tells how far back its history goes.
void require_nothing_lost(Replica& db, FeedSource& source, const Scope& scope,
                          const Commit& whole_from) {
  for (const std::string& id : commits_in_order(db)) {
    try {
      if (source.find_commit(id, scope.branch).version >= whole_from.version) return;
    } catch (const Error& error) {
      if (error.kind == ErrorKind::not_found) continue;
      throw;
    }
    throw Error{
        ErrorKind::conflict,
        fmt::format("the history tables of '{}' must be rebuilt after the rewrite, but they "
                    "hold versions from before commit '{}' that the store has reclaimed",
                    db.label, whole_from.id),
        "copy what you want to keep, and add --allow-data-loss to rebuild them without those"};
  }
}

}  // namespace

Erasure erasure_in(const Block& block) {
  Erasure erasure;
  for (const SchemaStep& step : block.schema_changes) {
    if (step.drops_data() && step.mode == DropMode::hard) erasure.type_ids.insert(step.type_id);
  }
  return erasure;
}

BaselinePlan plan_baseline(Replica& db, const Mapping& mapping, const ReplicaOptions& options,
                           FeedSource& source, const Scope& scope, const std::string& proposed) {
  const auto cursor = cursor_if_any(db);
  BaselinePlan plan{proposed};
  plan.erasure.everything = proposed.empty() && cursor && predates_rewrite(source, scope, *cursor);
  if (!options.history && !mapping.keeps_history()) return plan;

  const std::string oldest = proposed.empty() ? oldest_readable_commit(source, scope) : proposed;
  if (mapping.keeps_history() && !plan.erasure.everything) {
    const BaselinePlan erasing = plan_for_unseen_drop(db, source, scope, oldest);
    return erasing.commit.empty() ? plan : erasing;
  }
  plan.commit = oldest;
  if (!mapping.keeps_history()) return plan;

  const auto [whole_from, first] = survey_feed(source, scope, oldest.empty() ? "HEAD" : oldest);
  if (!options.allow_data_loss)
    require_nothing_lost(db, source, scope, source.find_commit(whole_from, scope.branch));
  // The root has no entities and often no types, which would cost the user's indexes and grants.
  if (!first.empty() && !source.find_commit(oldest, scope.branch).parent_id) plan.commit = first;
  return plan;
}

}  // namespace omnigraph::replica
