#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/state/transaction.hpp"

namespace omnigraph::sql {

/// What the tables show of a commit besides its changes.
struct CommitLabel {
  std::string id;
  std::string time;
  store::Seq catalog{};
};

/// A commit's time as the tables spell it.
[[nodiscard]] std::string time_text(std::int64_t micros);

/// What all the tables of one query share: one state of the store, and one branch's chain in it.
class Session {
 public:
  Session(Graph& graph, std::string_view branch_name);

  /// The first commit from which no change is missing. Its graph is readable.
  [[nodiscard]] const store::CommitRow& oldest();
  /// Throws a gap unless the changes of all these commits are readable.
  void require_changes(const store::VersionRange& range);
  [[nodiscard]] store::CommitRow commit_with_version(std::int64_t version);
  /// The result lasts until the next call.
  [[nodiscard]] const CommitLabel& label_of(store::Seq seq);
  /// The commits that set the chain's catalogs, newest first.
  [[nodiscard]] const std::vector<store::CommitRow>& schema_commits();

  /// Notes a warning, unless it is there already.
  void warn(std::string text);
  /// Throws if the user has interrupted the query, or its time is up. Long loops call this.
  void keep_going();
  void tick() {
    if (++ticks_ % 1024 == 0) keep_going();
  }

  Reading tx;
  const std::string branch;
  const store::CommitRow head;
  const store::View view;
  const std::shared_ptr<const Catalog> catalog;

  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::vector<std::string> warnings;
  std::exception_ptr failure;  ///< What a table threw, which cannot pass through SQLite.

 private:
  std::optional<store::CommitRow> oldest_;
  std::unordered_map<store::Seq, CommitLabel> labels_;
  std::vector<store::CommitRow> schema_commits_;
  std::uint32_t ticks_ = 0;
};

/// The commits of a range of the session's chain, one at a time.
class CommitWalk {
 public:
  CommitWalk(Session& session, const store::VersionRange& range, bool newest_first = false)
      : session_{session}, rest_{range}, newest_first_{newest_first} {}

  /// Null after the last. The result lasts until the next call.
  [[nodiscard]] const store::CommitRow* next();

 private:
  void read_batch();

  Session& session_;
  store::VersionRange rest_;  ///< Those that are not read yet.
  bool newest_first_;
  std::vector<store::CommitRow> batch_;
  std::size_t taken_ = 0;
};

}  // namespace omnigraph::sql
