#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace omnigraph::store {

/// A commit's place in the order of writing.
enum class Seq : std::int64_t { none = 0, root = 1 };  // NOLINT(performance-enum-size)

}  // namespace omnigraph::store

/// Commits and journal events: the plain values that the store keeps and the library hands on
/// unchanged.
namespace omnigraph {

enum class Op : std::uint8_t { insert, update, remove };

/// A type's place in the order of creation. It survives renames and is never used again.
enum class TypeNumber : std::uint32_t {};

struct Counts {
  std::uint64_t inserts = 0;
  std::uint64_t updates = 0;
  std::uint64_t deletes = 0;

  [[nodiscard]] std::uint64_t total() const { return inserts + updates + deletes; }
  void count(Op op) { ++(op == Op::insert ? inserts : op == Op::update ? updates : deletes); }
  Counts& operator+=(const Counts& other) {
    inserts += other.inserts;
    updates += other.updates;
    deletes += other.deletes;
    return *this;
  }
  bool operator==(const Counts&) const = default;
};

/// A commit, which is also the cause of its changes.
struct Commit {
  std::string id;
  std::string branch;  ///< Where it first landed.
  std::int64_t version = 0;
  std::optional<std::string> parent_id;
  std::optional<std::string> merged_parent_id;
  std::optional<std::string> actor;
  std::int64_t created_at = 0;  ///< Unix microseconds.
  std::optional<std::string> message;
  Counts counts;
  bool changes_schema = false;  ///< Against its first parent.
};

/// One entry of the hash-chained journal; docs/journal.md describes each member.
struct JournalEvent {
  std::int64_t seq = 0;
  std::string kind;
  std::string tool;
  std::optional<std::string> branch;
  std::optional<std::string> actor;
  std::int64_t at = 0;
  std::optional<std::string> commit_id;
  std::vector<std::string> tags;
  Counts counts;
  std::optional<std::string> changes_sha256;
  std::optional<std::string> witness;
  std::string prev_hash;
  std::string hash;
};

}  // namespace omnigraph
