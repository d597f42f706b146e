#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/feed.hpp"
#include "omnigraph/file.hpp"
#include "omnigraph/format.hpp"
#include "omnigraph/graph.hpp"

/// Consumers, their sinks and their status.
namespace omnigraph {

class RecordKeeper;
struct BatchResult;
struct SinkProgress;

/// What the sink holds cannot be carried on by changes. A sink may throw it too.
struct NeedsBaseline : Error {
  explicit NeedsBaseline(const Error& cause) : Error{cause} {}
};

/// A sink's `commit` has applied nothing, because of a block that it cannot single out.
/// The Consumer finds that block with smaller batches.
struct BatchRefused : Error {
  explicit BatchRefused(const Error& cause) : Error{cause} {}
};

/// Where a Consumer delivers, and where its position is kept. Blocks arrive in batches, and each
/// batch ends in `commit` or `abort`. A block with `snapshot` set means "replace all you have".
class Sink : public ChangeSink {
 public:
  static constexpr std::uint64_t whole_backlog = UINT64_MAX;

  /// The cursor of the last `commit`; absent only if there never was one. Throws if it is damaged.
  [[nodiscard]] virtual std::optional<std::string> position() = 0;
  /// How many blocks with changes one batch may hold.
  [[nodiscard]] virtual std::uint64_t batch_size() const { return 1; }
  /// Comes before a snapshot. `reason` is empty for a new consumer's first.
  virtual void begin_baseline(const std::string& /*reason*/) {}
  /// Makes the batch durable, and then, or with it, `cursor`.
  virtual void commit(const std::string& cursor) = 0;
  /// Forgets the batch. Its blocks will come again.
  virtual void abort() noexcept {}

  /// Asked before each batch, and while idle. False if someone else has changed the position from
  /// `cursor`, as by restoring a copy. A sink lets go of files that were replaced here.
  [[nodiscard]] virtual bool still_stands_at(const std::string& /*cursor*/) { return true; }
  /// Whether `block` must be the first of its batch.
  [[nodiscard]] virtual bool begins_batch_at(const Block& /*block*/) const { return false; }
  /// Comes before `begin_baseline`, and returns the commit that the baseline is to be of. That is
  /// `proposed` unless the sink needs an earlier one. Empty means the head.
  [[nodiscard]] virtual std::string prepare_baseline(FeedSource& /*source*/, const Scope& /*scope*/,
                                                     const std::string& proposed) {
    return proposed;
  }
};

struct ConsumerOptions {
  enum class OnGap : std::uint8_t { fail, baseline };

  Scope scope;
  std::optional<Start> start;  ///< For a sink with no position. By default it gets a baseline.
  /// Also at a schema boundary or a type's rename that the filter does not follow. The baseline is
  /// of the first state from which the feed is whole, and every later block follows it.
  OnGap on_gap = OnGap::fail;
  bool rebaseline = false;  ///< Starts with a baseline, whatever position the sink has.
  std::optional<std::uint64_t> max_commits;
  /// Told why a baseline is taken. By default that goes to stderr.
  std::function<void(const std::string&)> on_resync;
  bool waits_when_busy = false;  ///< `follow` answers a busy error with a warning and a pause.
  /// Makes the consumer known to its store, so that cleanup spares what it has yet to read.
  RecordKeeper* record = nullptr;
};

/// Moves a feed into a sink: it resumes, drops repeated blocks, never skips a gap, keeps its place
/// when the sink fails, and keeps to its principal. One Consumer serves one sink.
class Consumer {
 public:
  struct Totals {
    std::uint64_t commits = 0;
    std::uint64_t changes = 0;
    std::uint64_t baselines = 0;
    bool caught_up = false;
  };

  /// `source` must outlive the Consumer.
  Consumer(FeedSource& source, ConsumerOptions options);
  Consumer(Consumer&& other) noexcept;
  ~Consumer();

  /// Delivers up to the head, and returns the number of commits' blocks delivered.
  /// Whatever it throws, the position is just before the block that did not get through.
  std::uint64_t drain(Sink& sink);
  /// Drains again and again, until `activity::request_stop` or `max_commits`.
  void follow(Sink& sink);

  /// Empty before the first drain.
  [[nodiscard]] const std::string& cursor() const;
  /// Whether a gap, a schema boundary or a rename was met since this was last asked.
  [[nodiscard]] bool gapped() { return std::exchange(gapped_, false); }
  [[nodiscard]] const Totals& totals() const;

 private:
  void catch_up_on_record(Sink& sink, std::chrono::milliseconds wait);
  void note_failure(Sink& sink, const std::exception& failure);
  void catch_up(Sink& sink, std::chrono::milliseconds wait);
  void resume(Sink& sink);
  void save(Sink& sink);
  void save_after_failure(Sink& sink) noexcept;
  void get_past(Sink& sink, const BatchResult& blocked);
  void take_first_baseline(Sink& sink, const std::string& reason);
  std::string take_baseline(Sink& sink, const std::string& reason, const std::string& commit);
  [[nodiscard]] std::uint64_t commits_left() const;

  FeedSource& source_;
  ConsumerOptions options_;
  std::unique_ptr<SinkProgress> progress_;
  std::string lost_resume_commit_;
  bool gapped_ = false;
};

/// The bare cursor in `path`; absent if there is no such file. Throws if the file is empty.
[[nodiscard]] std::optional<std::string> read_cursor_file(const Path& path);

/// `path`, once it is known that no store or other database is there.
[[nodiscard]] Path checked_cursor_path(const Path& path);

/// The error for a saved position that cannot be read, which is never a reason to start afresh.
[[nodiscard]] Error damaged_position(const Path& path, std::string_view problem);

/// The base of a sink that delivers at least once: it keeps the position in a file of its own,
/// replaced durably after each block. A second one on the same file throws a busy error.
class CursorFileSink : public Sink {
 public:
  /// `mode` is for a new file.
  explicit CursorFileSink(const Path& cursor_file, mode_t mode = open_file_mode);

  [[nodiscard]] std::optional<std::string> position() override;
  void commit(const std::string& cursor) override;
  [[nodiscard]] bool still_stands_at(const std::string& cursor) override;

 private:
  LockedPath place_;
  mode_t mode_;
};

// The ready-made sinks. Each locks its position when it is made, and throws a busy error at once
// if another consumer has it. docs/consumers.md describes what they write. Give each the
// `file_mode()` of its source, and no new file is more open than the store.

struct ExecOptions {
  std::string command;  ///< For bash in its POSIX mode, with `pipefail`.
  Path cursor_file;
  std::string branch{main_branch};  ///< Only for the handler's environment.
  WriterOptions writer{.format = Format::jsonl};
  std::optional<std::chrono::seconds> timeout;
  bool stdout_to_stderr = false;  ///< Keeps the handler's output out of the caller's own.
  std::uint64_t retries = 0;      ///< How often a failed handler is run again, after a pause.
  mode_t file_mode = open_file_mode;
};

/// Runs a handler once per block that has changes or steps, with the block on its standard input.
[[nodiscard]] std::unique_ptr<Sink> make_exec_sink(ExecOptions options);

struct FolderOptions {
  std::optional<Format> format;  ///< `jsonl` or `rows`. By default the folder's own, or `jsonl`.
  mode_t file_mode = open_file_mode;
};

/// Adds numbered export files to `folder`, and lists them in its manifest.
[[nodiscard]] std::unique_ptr<Sink> make_folder_sink(const Path& folder,
                                                     const FolderOptions& options = {});

struct ReplicaOptions {
  Filter filter;         ///< Its consumer's. It may choose types, and nothing finer.
  bool history = false;  ///< Also keeps every version of each entity. A replica remembers this.
  std::chrono::milliseconds patience = default_patience;
  /// After a rewrite, history may be rebuilt though the store has reclaimed some of its versions.
  bool allow_data_loss = false;
  mode_t file_mode = open_file_mode;
};

/// Keeps a table per type in the SQLite database `file`. Its consumer must start from a baseline.
[[nodiscard]] std::unique_ptr<Sink> make_sqlite_sink(const Path& file,
                                                     const ReplicaOptions& options = {});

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

// How a store's consumers are doing. Nothing here takes a consumer's lock.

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
