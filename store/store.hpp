#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "store/base/file.hpp"
#include "store/sqlite.hpp"

namespace omnigraph::store {

inline constexpr std::uint32_t application_id = 0x4F4D4E49;  // "OMNI"
inline constexpr int format_version = 1;

/// An open store file, and the rules by which many processes share it.
class Store {
 public:
  /// Fills the empty file at `path` with the tables, and with what `populate` writes to them.
  static void format(const Path& path, const std::function<void(Database&)>& populate);

  /// Refuses, untouched, a file that is missing, foreign or of a newer format.
  /// A writer waits `patience` for its turn.
  Store(const Path& path, std::chrono::milliseconds patience);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  /// Moves commits from the WAL into the file unless a writer is at work, which then does so.
  ~Store();

  [[nodiscard]] Database& db() { return *db_; }
  /// The file's canonical path, beside which its side files are.
  [[nodiscard]] const Path& path() const { return path_; }
  /// Whether the path has stopped naming the file that is open.
  [[nodiscard]] bool replaced() const;

  /// Writes a consistent copy into the empty file at `target`, without syncing it.
  void copy_to(const Path& target);
  /// Rewrites the file without its free space.
  void compact();
  [[nodiscard]] std::uint64_t size_in_bytes();
  /// SQLite's first complaint about the file's structure.
  [[nodiscard]] std::optional<std::string> structural_damage();

 private:
  friend class Reading;
  friend class Writing;

  void check_header();
  [[nodiscard]] File take_write_turn();
  void checkpoint() noexcept;

  Path path_;
  std::chrono::milliseconds patience_;
  bool writable_;
  bool in_transaction_ = false;
  std::unique_ptr<Database> db_;
};

/// One unchanging view of the store. Inside another transaction it does nothing.
class Reading {
 public:
  explicit Reading(Store& store);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading();

 private:
  Store& store_;
  bool outermost_;
};

/// The one write transaction that a store has at a time. Rolls back unless committed.
class Writing {
 public:
  explicit Writing(Store& store);
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing() { rollback(); }

  /// Lets the disk begin on what a long write has spilled so far, which shortens the commit.
  void start_writeback();
  /// Returns once the writes are on disk.
  void commit();
  void rollback() noexcept;

 private:
  Store& store_;
  std::optional<File> turn_;
};

}  // namespace omnigraph::store
