#include <fmt/format.h>

#include <tuple>

#include "lib/cursor/bookmark.hpp"
#include "lib/cursor/commit_reader.hpp"
#include "lib/cursor/paging.hpp"
#include "lib/history/select.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/state/authorship.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/state.hpp"
#include "omnigraph/feed.hpp"
#include "omnigraph/format.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {

Start Start::parse(std::string_view text) {
  constexpr std::string_view after = "after:";
  if (text == "now") return {From::now, {}};
  if (text == "beginning") return {From::beginning, {}};
  if (text.starts_with(after) && text != after) {
    return {From::after_commit, std::string{text.substr(after.size())}};
  }
  throw Error{ErrorKind::bad_request,
              fmt::format("invalid start '{}'; expected now, beginning or after:COMMIT", text)};
}

std::optional<std::string> LocalSource::commit_changes(const CommitRequest& request,
                                                       ChangeSink& sink) {
  request.paging.check();
  Reading tx{graph_};
  const store::CommitRow commit = resolve_commit(tx, request.commit, request.branch);
  if (request.filter.principal && !request.filter.admits(author_of(tx, commit)))
    throw commit_not_found(request.commit);
  CommitReader reader{tx, select(tx, request.filter, commit.catalog)};

  Bookmark mark = Bookmark::bound_to(Bookmark::Use::commit_page, tx.identity(), request.filter);
  mark.commit = commit.id;
  if (request.page_token) {
    const Bookmark given = Bookmark::decode(*request.page_token, mark.use);
    given.require_scope_of(mark);
    if (given.commit != commit.id)
      throw rejected("the page token belongs to commit " + given.commit);
    mark.ordinal = given.ordinal;
  }
  // A hard drop has no changes to reclaim, and copies must learn of its steps however late.
  const bool only_steps = commit.reclaimed() &&
                          request.filter.schema_changes == SchemaChanges::all &&
                          is_hard_drop(tx, commit);
  if (const auto error = obstacle_at(tx, commit, request.filter); error && !only_steps)
    throw Error{*error};

  PageBudget budget{{request.paging.limit, request.paging.one_page || request.page_token}};
  reader.open(commit, mark.ordinal);
  const bool whole = reader.send(reader.block_of(commit), sink, budget);
  tx.confirm();
  if (whole) return std::nullopt;
  mark.ordinal = reader.ordinal();
  return mark.encode();
}

namespace {

struct SnapshotPlace {
  store::Branch branch;
  store::CommitRow commit;
  Selection selection;
  /// For the cursor, which must not bring changes of the types that the snapshot lacks.
  std::string left_out;
};

SnapshotPlace place_snapshot(Reading& tx, const Scope& scope, const std::string& name) {
  if (scope.filter.principal) {
    throw Error{ErrorKind::forbidden,
                "a baseline shows everyone's data, so no principal may take one",
                "start from now, beginning or after:COMMIT instead"};
  }
  const store::Branch branch = branch_named(tx, scope.branch);
  const store::CommitRow head = tx.commit_at(branch.head);
  const store::CommitRow commit = resolve_commit(tx, name, branch.name);
  if (!tx.view_of(head).sees(commit)) throw not_on_branch(name, branch.name);
  require_state(commit);
  FilterLookup lookup = look_up_on_branch(tx, scope.filter, head.catalog);
  // A later schema may have dropped or retyped what this graph still has.
  if (lookup.refusal) lookup = look_up(scope.filter, *tx.catalog(commit.catalog));
  SnapshotPlace place{branch, commit, std::move(lookup).take(), {}};
  if (scope.filter.types.empty()) return place;
  const std::set<TypeNumber> former = place.selection.former_namesakes(*tx.catalog(commit.catalog));
  place.selection.leave_out(former, *tx.catalog(head.catalog));
  for (const TypeNumber number : former)
    append_varint(place.left_out, static_cast<std::uint64_t>(number));
  return place;
}

}  // namespace

void LocalSource::check_snapshot_at(const Scope& scope, const std::string& commit) {
  Reading tx{graph_};
  std::ignore = place_snapshot(tx, scope, commit);
}

Baseline LocalSource::snapshot_at(const Scope& scope, const std::string& commit, ChangeSink& sink) {
  Reading tx{graph_};
  const SnapshotPlace place = place_snapshot(tx, scope, commit);
  State state{tx, place.commit};
  sink.begin_block({.cause = place.commit,
                    .snapshot = true,
                    .catalog = state.shared_catalog(),
                    .catalog_id = tx.catalog_id(place.commit.catalog)});
  activity::begin("reading entities");
  for (const Type* type : state.catalog().export_order()) {
    if (place.selection.has(*type)) state.send_all(*type, Op::insert, sink, place.selection);
  }
  sink.end_block();
  Bookmark cursor =
      Bookmark::bound_to(Bookmark::Use::cursor, tx.identity(), scope.filter, place.branch);
  cursor.commit = place.commit.id;
  cursor.rest = place.left_out;
  return {place.commit.id, cursor.encode()};
}

std::optional<std::string> LocalSource::diff_page(const DiffRequest& request, ChangeSink& sink) {
  return omnigraph::diff_page(graph_, request, sink);
}

std::string LocalSource::merge_base(const std::string& source, const std::string& target) {
  return omnigraph::merge_base(graph_, source, target);
}

Baseline LocalSource::write_snapshot_at(const Scope& scope, const std::string& commit,
                                        Output& out) {
  ExportLines lines{out};
  return snapshot_at(scope, commit, lines);
}

Commit LocalSource::find_commit(const std::string& name, const std::string& branch) {
  Reading tx{graph_};
  return resolve_commit(tx, name, branch);
}

void LocalSource::protect_own_files(const Path& path) {
  refuse_overlap(path, graph_.store().path(), "the store");
}

std::optional<std::string> LocalSource::cursor_after(const Scope& scope,
                                                     const std::string& commit_id) {
  Reading tx{graph_};
  Bookmark cursor = Bookmark::bound_to(Bookmark::Use::cursor, tx.identity(), scope.filter,
                                       branch_named(tx, scope.branch));
  cursor.commit = commit_id;
  return cursor.encode();
}

mode_t LocalSource::file_mode() {
  return mode_like(graph_.store().path());
}

}  // namespace omnigraph
