#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "lib/consume/manifest.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/replica/sqlite/sqlite_replica.hpp"
#include "lib/upkeep/consumer_records.hpp"
#include "omnigraph/consume.hpp"
#include "store/connection/sqlite.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

std::optional<SavedPosition> position_in(Graph& graph, const Path& path) {
  if (std::filesystem::is_directory(path)) {
    const auto manifest = Manifest::read(path);
    return manifest ? std::optional{SavedPosition{manifest->cursor()}} : std::nullopt;
  }
  // Closing a second descriptor of the store would drop SQLite's locks on it.
  if (std::filesystem::is_regular_file(path))
    refuse_overlap(path, graph.store().path(), "the store");
  if (store::is_sqlite_database(path)) return replica::read_sqlite_position(path);
  const auto cursor = read_cursor_file(path);
  return cursor ? std::optional{SavedPosition{*cursor}} : std::nullopt;
}

// The sink knows best: a record lags during a run, and a sink may have been restored from a copy.
std::optional<SavedPosition> best_known_position(Graph& graph, const ConsumerRecord& record) {
  try {
    if (record.place.kind != ConsumerPlace::Kind::address) {
      if (auto position = position_in(graph, record.place.name)) return position;
    }
  } catch (const Error& error) {
    // Any other failure means that the sink is out of this user's reach.
    if (error.kind == ErrorKind::rejected_position) throw;
  } catch (const std::filesystem::filesystem_error&) {  // NOLINT(bugprone-empty-catch)
  }
  if (!record.cursor) return std::nullopt;
  return SavedPosition{*record.cursor, SchemaChanges::none};
}

void measure(Graph& graph, ConsumerStatus& status, Filter filter, const SavedPosition& position,
             SchemaChanges followed) {
  filter.schema_changes = std::max({filter.schema_changes, position.schema_changes, followed});
  status.lag = lag_of(graph, position.cursor, filter);
  status.cursor = position.cursor;
  if (position.damage) status.error = position.damage;
}

ConsumerStatus status_in(const ConsumerRecord& record) {
  return {.name = record.place.name,
          .lag = {.branch = record.scope.branch},
          .error = record.error,
          .running = record.running};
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
    throw error.reworded(fmt::format("{} (in '{}')", error.what(), place), error.hint);
  }
  return *found;
}

SavedPosition read_saved_position(Graph& graph, const Path& path) {
  return checked_position(graph, position_in(graph, path), path);
}

ConsumerStatus::State ConsumerStatus::state() const {
  if (rejected) return State::rejected;
  if (lag.gap_commit_id) return State::gap;
  if (lag.blocked_commit_id) return State::blocked;
  return error ? State::failed : State::ok;
}

std::string_view name_of(ConsumerStatus::State state) {
  static constexpr std::array<std::string_view, 5> names{"ok", "failed", "blocked", "gap",
                                                         "rejected"};
  return names.at(static_cast<std::size_t>(state));
}

std::vector<ConsumerStatus> known_consumers(Graph& graph, SchemaChanges followed) {
  std::vector<ConsumerStatus> all;
  for (const ConsumerRecord& record : consumer_records(graph)) {
    ConsumerStatus& status = all.emplace_back(status_in(record));
    if (record.damaged) continue;
    try {
      if (const auto position = best_known_position(graph, record)) {
        measure(graph, status, record.scope.filter, *position, followed);
      } else if (!status.running && !status.error) {
        status.error = "its last run was killed before it saved a position";
      }
    } catch (const Error& error) {
      if (error.kind != ErrorKind::rejected_position && error.kind != ErrorKind::not_found) throw;
      status.rejected = true;
      status.error = error.what();
    }
  }
  return all;
}

ConsumerStatus consumer_status(Graph& graph, const std::string& name, const SavedPosition& position,
                               SchemaChanges followed) {
  ConsumerStatus status{.name = name};
  Filter filter;
  for (const ConsumerRecord& record : consumer_records(graph)) {
    if (record.place.name != name) continue;
    status = status_in(record);
    filter = record.scope.filter;
  }
  measure(graph, status, filter, position, followed);
  return status;
}

}  // namespace omnigraph
