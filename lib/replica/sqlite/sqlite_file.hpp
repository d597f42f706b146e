#pragma once

#include <sys/stat.h>

#include <array>
#include <chrono>
#include <memory>

#include "store/connection/sqlite.hpp"

namespace omnigraph::replica {

/// An open SQLite replica and its side files. Like a store's, those stay when it closes: a user who
/// may only read needs them, and would lock the owner out by creating them.
class SqliteFile {
 public:
  enum class Use : std::uint8_t { read, write };

  /// To write, the caller holds the replica's lock, and a new file gets `mode`.
  SqliteFile(Path path, Use use, std::chrono::milliseconds patience, mode_t mode = 0666);

  [[nodiscard]] store::Database& db() { return *db_; }

  /// Whether anything else has written, replaced or removed the file, or replaced a side file.
  [[nodiscard]] bool disturbed() const;
  /// Requires that no statement is on loan.
  void reopen();
  /// Throws a busy error if what is committed now would go to a file that has lost its name.
  void require_in_place() const;
  /// Between transactions: leaves the file whole on its own, as far as readers allow.
  void checkpoint() noexcept;
  void rollback() noexcept {
    if (db_) db_->rollback();
  }

 private:
  void open();
  void remove_others_side_files() const;
  [[nodiscard]] Path part(std::size_t index) const;
  [[nodiscard]] bool in_place(std::size_t index) const;

  Path path_;
  Use use_;
  std::chrono::milliseconds patience_;
  mode_t mode_;
  std::unique_ptr<store::Database> db_;
  std::array<struct stat, 3> seen_{};  ///< The file, its -wal and its -shm.
};

}  // namespace omnigraph::replica
