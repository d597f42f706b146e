#pragma once

#include <optional>

#include "store/store.hpp"

namespace omnigraph::store {

struct PageChecks;

/// A transaction on a store. It rolls back unless it is committed.
class Transaction {
 public:
  /// A read inside another transaction joins it. A write waits for the store's one write turn,
  /// and upgrades an older format. Each checks the format, since a process may outlive an upgrade.
  enum class Mode : std::uint8_t { read, write };

  Transaction(Store& store, Mode mode);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { rollback(); }

  void start_writeback();
  /// Returns once the writes are on disk.
  void commit();
  void rollback() noexcept;

 private:
  Store& store_;
  bool open_ = false;  ///< False once it has ended, and for one that joined another.
  std::optional<File> turn_;
};

/// A mark in a write transaction. What follows it is undone unless it is released.
class Savepoint {
 public:
  explicit Savepoint(Database& db);
  Savepoint(const Savepoint&) = delete;
  Savepoint& operator=(const Savepoint&) = delete;
  ~Savepoint();

  void release();
  [[nodiscard]] bool released() const { return released_; }

 private:
  Database& db_;
  PageChecks& checks_;
  bool released_ = false;
};

}  // namespace omnigraph::store
