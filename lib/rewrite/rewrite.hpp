#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/state/graph.hpp"
#include "store/records.hpp"

/// Makes a new graph of a store's history, as it would have been with other choices.
/// docs/rewrite.md has the rules.
namespace omnigraph {

/// Each choice is spelled as on the command line.
struct RewriteRequest {
  Path out;              ///< Must not exist, unless it is the source and `confirm` is set.
  bool confirm = false;  ///< The source may be replaced.
  bool dry_run = false;  ///< Does all the work and keeps nothing. `out` may be empty.

  std::vector<std::string> keys;             ///< `TYPE.COLUMN`; together, that type's whole key.
  std::vector<std::string> no_keys;          ///< `TYPE`
  std::vector<std::string> columns;          ///< `TYPE.COLUMN:VALUE_TYPE`
  std::vector<std::string> omitted;          ///< `TYPE.COLUMN`
  std::vector<std::string> dropped_commits;  ///< Commits or ranges; HEAD is that of `branch`.
  std::vector<std::string> forgotten;        ///< `TYPE:ID`, under the key that the type will have.
  std::string branch{main_branch};

  // How `columns` are read.
  std::vector<std::string> null_words;
  std::optional<std::string> date_order;
  std::optional<std::string> decimal_mark;

  std::optional<std::string> actor;
  std::chrono::milliseconds patience = default_patience;
  /// Told how many commits are done, and of how many.
  std::function<void(std::size_t, std::size_t)> on_commit;
};

struct HistorySize {
  std::uint64_t commits = 0;                      ///< Of all branches, the root included.
  Counts changes;                                 ///< In those commits.
  std::map<std::string, std::uint64_t> entities;  ///< At the head of `main`, by type.
};

struct RewriteResult {
  HistorySize before;
  HistorySize after;
  std::optional<std::string> graph_id;  ///< The id of the new root. Absent for a dry run.
  /// The known consumers of the source, if an entity was forgotten. Their copies still hold it.
  std::vector<std::string> consumers;
};

/// The graph at each commit that stays is the old one there, with the choices applied. If this
/// throws or is killed, `out` is as it was or it is the whole new store.
RewriteResult rewrite_store(const Path& store, const RewriteRequest& request);

}  // namespace omnigraph
