#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/consume/status.hpp"

/// How a store's consumers are doing. Nothing here takes a consumer's lock.
namespace omnigraph {

/// The position saved in a cursor file, an export folder or a SQLite replica.
/// Throws, naming `path`, unless that is a position in `graph`.
[[nodiscard]] SavedPosition read_saved_position(Graph& graph, const Path& path);

struct ConsumerStatus {
  /// From the best to the worst.
  enum class State : std::uint8_t { ok, failed, blocked, gap, rejected };

  std::string name;  ///< An absolute path, or an address without its password.
  /// Absent if it is rejected, or until its first baseline is in. `lag` then has only the branch.
  std::optional<std::string> cursor;
  Lag lag;
  /// Why its position is rejected or its tables are void, or else what ended its last run.
  std::optional<std::string> error;
  bool rejected = false;  ///< Its position is none of this store's, as after a rewrite.
  bool running = false;

  [[nodiscard]] State state() const;
};

[[nodiscard]] std::string_view name_of(ConsumerStatus::State state);

/// Every consumer that the store has a record of, by name. A file or a folder is asked for its
/// position, and for a database server the record answers. Each is taken to follow at least the
/// `followed` changes of schema.
[[nodiscard]] std::vector<ConsumerStatus> known_consumers(
    Graph& graph, SchemaChanges followed = SchemaChanges::none);

/// The consumer of that name, whose position has just been read, with what its record adds. One
/// that has no record is taken to read every type, since a false alarm is better than a missed one.
[[nodiscard]] ConsumerStatus consumer_status(Graph& graph, const std::string& name,
                                             const SavedPosition& position,
                                             SchemaChanges followed = SchemaChanges::none);

}  // namespace omnigraph
