#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/io/durable_file.hpp"
#include "omnigraph/feed.hpp"
#include "omnigraph/upkeep.hpp"

/// What a store knows of the consumers that read it on this machine: a record for each, in the
/// folder `STORE.consumers`. docs/consumers.md has the format.
namespace omnigraph {

/// Where a consumer keeps its position.
struct ConsumerPlace {
  enum class Kind : std::uint8_t { file, folder, address };

  Kind kind = Kind::file;
  std::string name;  ///< A canonical path, or an address without its password.

  /// A cursor file or a SQLite replica, or else an export folder. It need not exist yet.
  [[nodiscard]] static ConsumerPlace of_path(const Path& path, Kind kind = Kind::file);
};

struct ConsumerRecord {
  ConsumerPlace place;
  Scope scope;
  /// Never ahead of the sink. Absent while a first baseline is taken, which may be of any commit.
  std::optional<std::string> cursor;
  std::optional<std::string> error;  ///< What ended its last run.
  bool running = false;
  /// Its file cannot be read. Then its name is that file's, and `error` says why.
  bool damaged = false;
};

/// The records of the store's consumers, by name, less those whose sinks were removed.
[[nodiscard]] std::vector<ConsumerRecord> consumer_records(Graph& graph);

/// Removes the files of the records that `consumer_records` leaves out.
void forget_removed_consumers(Graph& graph);
/// Takes out of every record all that may quote an entity: its error, `--id` and `--where`.
void scrub_consumer_records(Graph& graph);

/// Writes one consumer's record during a run. A record that cannot be written costs one warning,
/// and never the run.
class RecordKeeper {
 public:
  /// `graph` must outlive it.
  RecordKeeper(Graph& graph, ConsumerPlace place, Scope scope);

  /// Durable when it returns. Requires the sink's lock, and that the sink has saved `cursor`.
  /// A cursor that was made for another graph or scope is ignored.
  void note_position(const std::optional<std::string>& cursor);
  /// The same after a good run, which also clears the last one's error.
  void note_success(const std::string& cursor);
  /// Does nothing if the consumer has no record, or if another run is keeping it.
  void note_failure(const std::string& message);
  /// For a run that has ended before its sink had any position.
  void withdraw();

 private:
  template <class Edit>
  void update(Edit edit);
  [[nodiscard]] bool fits_scope(const std::string& cursor);

  Graph& graph_;
  ConsumerPlace place_;
  Scope scope_;
  Path file_;
  std::optional<LockedPath> lock_;  ///< By which others know that it is running.
  bool warned_ = false;
};

}  // namespace omnigraph
