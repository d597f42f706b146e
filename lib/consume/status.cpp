#include "lib/consume/status.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <deque>
#include <tuple>

#include "lib/consume/cursor_file.hpp"
#include "lib/consume/manifest.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/replica/sqlite/sqlite.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/state/selection.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

bool is_database(const Path& path) {
  std::string header(15, '\0');
  return File{path, O_RDONLY}.read(header) == header.size() && header == "SQLite format 3";
}

std::optional<SavedPosition> position_in(const Path& path) {
  if (std::filesystem::is_directory(path)) {
    const auto manifest = Manifest::read(path);
    return manifest ? std::optional{SavedPosition{manifest->cursor()}} : std::nullopt;
  }
  if (is_database(path)) return replica::read_sqlite_position(path);
  const auto cursor = read_cursor_file(path);
  return cursor ? std::optional{SavedPosition{*cursor}} : std::nullopt;
}

// A cursor holds only a digest of its types' names, so the smaller sets of names are tried in turn.
// Where none fits, every type counts: a false alarm is better than a missed one.
Filter filter_behind(const Bookmark& mark, const Catalog& catalog) {
  Filter filter;
  for (const Kind kind : {Kind::node, Kind::edge}) {
    if ((mark.kinds >> static_cast<unsigned>(kind) & 1U) != 0) filter.kinds.insert(kind);
  }
  std::set<std::string> names;
  for (const Lineage& lineage : catalog.lineages())
    names.insert(lineage.names.begin(), lineage.names.end());
  constexpr std::size_t most_tries = 20'000;
  std::deque<std::set<std::string>> candidates{{}};
  for (std::size_t next = 0; next < candidates.size(); ++next) {
    filter.types = std::move(candidates[next]);
    if (Bookmark::bound_to(mark.use, {}, filter).types == mark.types) return filter;
    auto name = filter.types.empty() ? names.begin() : names.upper_bound(*filter.types.rbegin());
    for (; name != names.end() && candidates.size() < most_tries; ++name)
      candidates.emplace_back(filter.types).insert(*name);
  }
  filter.types.clear();
  return filter;
}

// Why a Consumer with this filter stops at a commit that is not reclaimed; empty if it does not.
std::string reason_to_stop(Reading& tx, const store::CommitRow& commit, const Filter& filter,
                           const Catalog& names) {
  if (boundary_at(tx, commit, filter)) return "schema_boundary";
  const bool renames =
      !Selection{filter, names}
           .renames(*tx.catalog(commit.parent_catalog), *tx.catalog(commit.catalog))
           .empty();
  return renames && filter.schema_changes != SchemaChanges::all ? "type_renamed" : "";
}

}  // namespace

SavedPosition checked_position(Graph& graph, const std::optional<SavedPosition>& found,
                               const std::string& place) {
  if (!found) {
    throw Error{ErrorKind::bad_request, fmt::format("'{}' holds no consumer's position", place),
                "name a cursor file, an export folder or a replica"};
  }
  try {
    Reading tx{graph};
    std::ignore = locate_cursor(tx, found->cursor);
  } catch (const Error& error) {
    throw Error{error.kind, fmt::format("{} (in '{}')", error.what(), place), error.hint};
  }
  return *found;
}

SavedPosition read_saved_position(Graph& graph, const Path& path) {
  // Closing a second descriptor of the store would drop SQLite's locks on it.
  if (std::filesystem::is_regular_file(path))
    refuse_overlap(path, graph.store().path(), "the store");
  return checked_position(graph, position_in(path), path);
}

std::string read_position(Graph& graph, const Path& path) {
  return read_saved_position(graph, path).cursor;
}

Lag lag_of(Graph& graph, const std::string& cursor, SchemaChanges followed) {
  Reading tx{graph};
  const CursorPlace place = locate_cursor(tx, cursor);
  Lag lag{place.branch.name, place.commit.id};
  lag.has_principal = place.mark.principal != 0;
  std::shared_ptr<const Catalog> names;
  Filter filter;
  const auto examine_schema = [&](const store::CommitRow& commit) {
    if (!names) {
      names = naming_catalog(tx, tx.commit_at(place.branch.head).catalog);
      filter = filter_behind(place.mark, *names);
    }
    filter.schema_changes = followed;
    lag.blocked_reason = reason_to_stop(tx, commit, filter, *names);
    if (lag.blocked_reason.empty()) return;
    lag.blocked_commit_id = commit.id;
    filter.schema_changes = SchemaChanges::all;
    lag.steps_would_pass = reason_to_stop(tx, commit, filter, *names).empty();
  };
  store::scan_chain(tx.db(), place.view, place.commit.seq, [&](const store::CommitRow& commit) {
    if (place.mark.hides(commit.actor) && !commit.changes_schema) return true;
    if (lag.commits_behind++ == 0) lag.oldest_unread_at = commit.created_at;
    if (lag.gap_commit_id) return true;
    if (commit.reclaimed()) {
      lag.gap_commit_id = commit.id;
      lag.resume_commit_id = resume_point(tx, place.view, commit).id;
    } else if (commit.changes_schema && !lag.blocked_commit_id) {
      examine_schema(commit);
    }
    return true;
  });
  return lag;
}

Lag lag_of(Graph& graph, const std::string& cursor) {
  return lag_of(graph, cursor, SchemaChanges::none);
}

}  // namespace omnigraph
