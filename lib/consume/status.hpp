#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/state/graph.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

struct SavedPosition {
  std::string cursor;
  /// What its consumer follows, as far as the sink tells. Only a replica notes that.
  SchemaChanges schema_changes = SchemaChanges::evolving;
  std::optional<std::string> damage;  ///< Why a replica's tables no longer fit the position.
};

/// Throws, naming `place`, unless what was `found` there is a position in `graph`.
[[nodiscard]] SavedPosition checked_position(Graph& graph,
                                             const std::optional<SavedPosition>& found,
                                             const std::string& place);

/// How far a cursor is from its branch's head.
struct Lag {
  std::string branch;
  std::string commit_id;  ///< The last one that it covers.
  std::uint64_t commits_behind = 0;
  std::optional<std::int64_t> oldest_unread_at;  ///< Unix microseconds.
  std::optional<std::string> gap_commit_id;      ///< The first unread commit that is reclaimed.
  std::optional<std::string> resume_commit_id;   ///< The oldest from which the feed is whole then.
  std::optional<std::string> blocked_commit_id;  ///< The first that stops it, before any gap.
  std::string blocked_reason;     ///< `schema_boundary`, `type_renamed` or `filter_misfit`.
  bool steps_would_pass = false;  ///< Whether `SchemaChanges::all` gets past it.
  bool has_principal = false;     ///< Then its consumer may take no baseline.
};

/// For a consumer with this filter.
[[nodiscard]] Lag lag_of(Graph& graph, const std::string& cursor, const Filter& filter);

}  // namespace omnigraph
