#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "omnigraph/commit.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"
#include "omnigraph/graph.hpp"
#include "omnigraph/schema.hpp"
#include "omnigraph/write.hpp"

/// Schema changes, cleanup, backups and rewrites.
namespace omnigraph {

struct SchemaRequest : WriteOptions {
  std::string source;
  std::string source_name = "schema";  ///< What errors call it.
  DropMode mode = DropMode::soft;      ///< A hard drop erases the data, and all earlier history.
};

struct SchemaResult {
  SchemaPlan plan;
  std::int64_t version = 0;
  std::optional<Commit> commit;  ///< Absent if the plan has no steps.
};

/// Changes a branch's schema in one commit, rewriting no entity. Throws for an unsupported step,
/// for one that the data does not fit, and if a live branch has a newer schema.
SchemaResult apply_schema(Graph& graph, const SchemaRequest& request);

/// What `apply_schema` would do.
struct SchemaForecast {
  SchemaPlan plan;
  std::vector<std::string>
      boundaries;  ///< The text of each step that stops a reader who does not ask.
  std::optional<Error> refusal;
};

/// Only reads, so it needs no write access and holds up no writer.
[[nodiscard]] SchemaForecast forecast_schema(Graph& graph, const SchemaRequest& request);

/// A commit's changes go only if they are outside every limit that is given.
struct CleanupRequest {
  std::optional<std::uint64_t> keep;  ///< The newest commits of each live branch.
  std::optional<std::chrono::seconds> older_than;
  std::vector<std::string> protected_cursors;  ///< All that these have yet to read stays.
  std::optional<std::string> actor;
  bool confirm = false;           ///< Without it, only counts.
  bool ignore_consumers = false;  ///< Otherwise all that a known consumer has yet to read stays.
};

struct CleanupResult {
  std::uint64_t commits = 0;
  std::uint64_t bytes = 0;  ///< Of ids and images. Their pages are used again.
  /// For each protected cursor, how many commits that it has yet to read would otherwise go.
  std::vector<std::uint64_t> held_back;
  std::map<std::string, std::uint64_t> held_back_by_consumer;  ///< The same for known consumers.
};

/// Reclaims old changes, and never what a live branch needs to be read or merged, or a tag to be
/// read.
CleanupResult cleanup(Graph& graph, const CleanupRequest& request);

struct Compaction {
  std::uint64_t bytes_before = 0;
  std::uint64_t bytes_after = 0;
};

/// Gives the store's free pages back to the file system, and brings a store that was made in
/// format 1 to the size and the checksums of a new one.
Compaction optimize(Graph& graph);

/// Durably replaces `out` with a consistent copy of the store, while others go on using it.
/// Returns the size of the copy. Throws for a damaged store, or if `out` is a database
/// other than an earlier state of this graph, and leaves `out` as it was.
std::uint64_t backup(Graph& graph, const Path& out);

/// Removes the record of that name. False if there is none.
bool forget_consumer(Graph& graph, const std::string& name);

// Makes a new graph of a store's history, as it would have been with other choices.
// docs/rewrite.md has the rules.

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
