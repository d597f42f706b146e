#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "omnigraph/file.hpp"
#include "store/connection/side_files.hpp"
#include "store/connection/sqlite.hpp"
#include "store/formats/formats.hpp"

namespace omnigraph::store {

/// An open store file, and the rules by which many processes share it.
class Store {
 public:
  /// An unshared file is one that is still being made. It has no side files and is never synced,
  /// so a failure can leave it in any state.
  enum class Sharing : std::uint8_t { shared, unshared };

  /// Makes the tables in the missing or empty file at `path`, and opens it unshared.
  [[nodiscard]] static std::unique_ptr<Store> create(const Path& path);

  /// Refuses, untouched, a file that is missing, foreign or of a newer format.
  /// A writer waits `patience` for its turn.
  Store(const Path& path, std::chrono::milliseconds patience, Sharing sharing = Sharing::shared);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  /// Settles the log, or warns if the store was moved away from commits that are in it.
  ~Store();

  [[nodiscard]] Database& db() { return *db_; }
  /// The file's canonical path, beside which its side files are.
  [[nodiscard]] const Path& path() const { return path_; }

  /// Both check the format, since a process may outlive an upgrade. A write waits for the store's
  /// one write turn, and upgrades an older format. `end` must follow, also if they throw.
  void begin_reading();
  void begin_writing();
  [[nodiscard]] bool in_transaction() const { return in_transaction_; }
  /// Lets the disk begin on what a long write has spilled so far, which shortens the commit.
  void start_writeback();
  /// Returns once the writes are on disk.
  void commit();
  /// Undoes what is not committed, and gives up the write turn.
  void end() noexcept;

  /// A mark in a write transaction. What follows it is either kept or undone.
  void begin_attempt() { db_->run("SAVEPOINT attempt"); }
  void keep_attempt() { db_->run("RELEASE attempt"); }
  void undo_attempt() noexcept;

  /// Whether a path has stopped naming the file or a side file that is open.
  [[nodiscard]] bool replaced() const;
  /// Throws a busy error if what was read or is about to be committed may be another file's.
  void require_in_place() const;
  /// Whether the file was written since this was last asked: by a checkpoint, or by a copy over
  /// it. If so, the cached pages are dropped. Only between transactions.
  [[nodiscard]] bool was_rewritten();
  /// Moves commits from the WAL into the file unless a writer is at work, which then does so.
  /// Only between transactions.
  void settle_log() noexcept;
  /// Moves every commit from the WAL into the file, or throws a busy error if a reader is still in
  /// the way when patience ends. The caller holds the store's lock, and no transaction.
  void empty_log();

  /// For an unshared file. Only its destruction may follow.
  void ready_for_sharing();
  /// Writes a consistent copy into the empty file at `target`, without syncing it. Returns whether
  /// every page had a checksum to vouch for it. Only inside a transaction.
  [[nodiscard]] bool copy_to(const Path& target);
  /// Rewrites the file without its free space, and with a checksum in every page. It takes the
  /// pages on trust, so the caller checks them first.
  void compact();
  [[nodiscard]] std::uint64_t size_in_bytes();

 private:
  void check_header();
  void note_side_files();
  [[nodiscard]] bool moved() const;
  [[nodiscard]] std::optional<File> take_write_turn();
  void check_file();

  Path path_;
  std::chrono::milliseconds patience_;
  Sharing sharing_;
  bool writable_;
  bool in_transaction_ = false;
  std::pair<std::int64_t, std::int64_t> modified_;  ///< When the file last was, and its size.
  std::shared_ptr<SideFiles> side_files_;           ///< Outlives the connection.
  std::unique_ptr<Database> db_;
  std::optional<File> write_turn_;
};

}  // namespace omnigraph::store
