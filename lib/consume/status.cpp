#include "lib/consume/status.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <tuple>

#include "lib/consume/cursor_file.hpp"
#include "lib/consume/positions.hpp"
#include "lib/feed/bookmark.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

bool is_database(const Path& path) {
  std::string header(15, '\0');
  return File{path, O_RDONLY}.read(header) == header.size() && header == "SQLite format 3";
}

}  // namespace

std::string read_position(Graph& graph, const Path& path) {
  // Closing a second descriptor of the store would drop SQLite's locks on it.
  if (std::filesystem::is_regular_file(path))
    refuse_overlap(path, graph.store().path(), "the store");
  const auto cursor = std::filesystem::is_directory(path) ? read_folder_position(path)
                      : is_database(path)                 ? read_replica_position(path)
                                                          : read_cursor_file(path);
  if (!cursor) {
    throw Error{ErrorKind::bad_request,
                fmt::format("'{}' holds no consumer's position", path.string()),
                "name a cursor file, an export folder or a replica"};
  }
  try {
    const store::Reading reading{graph.store()};
    std::ignore = locate_cursor(graph, *cursor);
  } catch (const Error& error) {
    throw Error{error.kind, fmt::format("{} (in '{}')", error.what(), path.string()), error.hint};
  }
  return *cursor;
}

Lag lag_of(Graph& graph, const std::string& cursor) {
  const store::Reading reading{graph.store()};
  const CursorPlace place = locate_cursor(graph, cursor);
  Lag lag{place.branch.name, place.commit.id};
  store::scan_chain(graph.db(), place.view, place.commit.seq, [&](const store::CommitRow& commit) {
    if (place.mark.hides(commit.actor) && !commit.sets_catalog()) return true;
    if (lag.commits_behind++ == 0) lag.oldest_unread_at = commit.created_at;
    if (commit.reclaimed() && !lag.gap_commit_id) lag.gap_commit_id = commit.id;
    return true;
  });
  return lag;
}

}  // namespace omnigraph
