#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"
#include "omnigraph/graph.hpp"

/// Loads, mutations, merges, branches and tags.
namespace omnigraph {

/// What every command that commits takes.
struct WriteOptions {
  std::string branch{main_branch};
  std::optional<std::string> actor;
  std::optional<std::string> message;
  std::optional<std::string> if_commit;  ///< Write only if this is the branch's head.

  /// Makes it a dry run: the changes go here as one block, and nothing is written.
  ChangeSink* preview = nullptr;
  Filter preview_filter;
  /// The commit's time in Unix microseconds, in place of now. It may not be in the future, nor
  /// before the parent's unless that is the root.
  std::optional<std::int64_t> date;
};

enum class LoadMode : std::uint8_t {
  append,     ///< A stored id is an error.
  merge,      ///< A line replaces the stored entity whole.
  overwrite,  ///< Each type with a line is replaced whole.
};

/// A guard against a truncated or garbled input.
struct DeleteLimit {
  double amount = 0;
  bool percent = false;  ///< Of any one type, rather than a count over all.

  /// Reads `N` or `P%`. The error calls it a limit on `what`.
  [[nodiscard]] static DeleteLimit parse(std::string_view text, std::string_view what);
  /// Whether `count`, out of `whole`, is more than it allows.
  [[nodiscard]] bool exceeded_by(std::uint64_t count, std::uint64_t whole) const;
  /// As `parse` reads it.
  [[nodiscard]] std::string text() const;
};

/// A guard's refusal of a dry run, which has sent its whole preview.
struct RefusedPreview : Error {
  explicit RefusedPreview(const Error& error) : Error{error} {}
};

inline constexpr DeleteLimit default_max_rejects{10, true};

/// What `load` and `import` share.
struct LoadOptions : WriteOptions {
  std::optional<std::string> from;  ///< Creates a missing branch from this one.
  std::optional<DeleteLimit> max_deletes;
  std::optional<DeleteLimit> max_changes;
  /// Bad rows go to this file, and the write goes on. Each leaves its stored entity as it is.
  std::optional<Path> rejects;
  std::optional<DeleteLimit> max_rejects;
};

struct LoadRequest : LoadOptions {
  LoadMode mode = LoadMode::merge;
  bool all_types = false;                ///< With `overwrite`: types with no line are emptied.
  std::vector<std::string> empty_types;  ///< With `overwrite`: replaced even if they have no line.
  std::string data_name = "-";           ///< What the file of rejects calls the input.
};

struct LoadResult {
  struct Loaded {
    Kind kind;
    std::string name;
    std::uint64_t lines;
  };
  std::vector<Loaded> types;  ///< Each kind by name.
  bool branch_created = false;
  std::optional<Commit> commit;  ///< Absent only for a dry run.
  std::uint64_t rejected = 0;
};

/// Loads JSON Lines in one commit, even if nothing changes. It reads all of `data` before it takes
/// the write turn, so a slow producer holds up no other writer.
LoadResult load(Graph& graph, const File& data, const LoadRequest& request);

struct MutateRequest : WriteOptions {
  std::string source;                     ///< Queries, or bare statements.
  std::string source_name = "query";      ///< What errors call it.
  std::optional<std::string> query_name;  ///< Needed if the source has several.
  std::string parameters = "{}";          ///< A JSON object.
};

struct MutateResult {
  std::string query_name;
  std::uint64_t affected_nodes = 0;
  std::uint64_t affected_edges = 0;  ///< With those that went with a deleted node.
  std::optional<Commit> commit;      ///< Absent if nothing was inserted or matched.
};

/// Runs one query as one commit. Statements see earlier ones; constraints are checked at the end.
MutateResult mutate(Graph& graph, const MutateRequest& request);

/// Ours is the branch that is written to. Theirs is the merged branch, or what a revert would
/// restore.
enum class Side : std::uint8_t { ours, theirs };

/// How a merge or a revert goes on where both sides changed an entity.
struct Reconciling {
  bool by_property = false;    ///< Combines edits to different properties.
  std::optional<Side> winner;  ///< Of every conflict between the sides.
  std::map<std::pair<std::string, std::string>, Side>
      winners;  ///< Before that, by type name and id.

  /// Reads `ours`, `theirs` or `TYPE:ID=SIDE`.
  void add_resolution(std::string_view text);
};

/// `branch` is the target.
struct MergeRequest : WriteOptions {
  std::string source;
  std::optional<std::string> if_source;  ///< Merge only if this is the source's head.
  Reconciling reconciling;
};

struct MergeResult {
  enum class Outcome : std::uint8_t { already_up_to_date, fast_forward, merged };

  Outcome outcome = Outcome::already_up_to_date;
  std::string source_head_id;
  std::optional<Commit> commit;
};

[[nodiscard]] std::string_view name_of(MergeResult::Outcome outcome);

/// Merges three ways into one new commit, which holds the net change and has the newer schema.
/// Throws a conflict, and writes nothing, where both sides changed an entity or the result
/// breaks a constraint.
MergeResult merge_branch(Graph& graph, const MergeRequest& request);

struct RevertRequest : WriteOptions {
  std::string commit;
  /// The part of the commit to undo. Each of its `ids` must match a change, and a name means the
  /// type that has it now.
  Filter filter;
  Reconciling reconciling;
};

struct RevertResult {
  std::string reverted_id;
  std::optional<Commit> commit;  ///< Absent if no change was selected.
};

/// Undoes a commit's changes in a new commit, and never its steps.
/// Throws a conflict, and writes nothing, for entities that have changed since.
RevertResult revert_commit(Graph& graph, const RevertRequest& request);

/// The live branches, sorted.
[[nodiscard]] std::vector<std::string> list_branches(Graph& graph);

struct BranchDetails {
  std::string name;
  std::string head_id;
  std::optional<std::string> from;  ///< Absent for main, and for a branch made at a commit.
  std::optional<std::string> from_commit_id;  ///< Absent for main.
  std::int64_t created_at = 0;                ///< Unix microseconds.
  std::int64_t updated_at = 0;  ///< That of its own newest commit, or else `created_at`.
};

[[nodiscard]] std::vector<BranchDetails> describe_branches(Graph& graph);

/// Makes a branch at any commit whose graph is readable, and returns that commit's id.
std::string create_branch_at(Graph& graph, std::string_view name, std::string_view commit,
                             const std::optional<std::string>& actor = {});

/// Makes a branch at the head of `from`. It copies nothing and writes no commit.
void create_branch(Graph& graph, std::string_view name, std::string_view from = main_branch,
                   const std::optional<std::string>& actor = {});

struct DeletedBranch {
  std::string head_id;
  bool unmerged = false;  ///< It had commits that `main` lacks.
};

/// Its commits stay readable by id until a cleanup. Its cursors are void for good.
/// With `if_commit`, only while that is its head.
DeletedBranch delete_branch(Graph& graph, std::string_view name,
                            const std::optional<std::string>& actor = {},
                            const std::optional<std::string>& if_commit = {});

/// A lasting name for a commit. Cleanup keeps the graph there readable.
struct Tag {
  std::string name;
  std::string commit_id;
  std::optional<std::string> actor;
  std::int64_t created_at = 0;  ///< Unix microseconds.
};

/// In name order.
[[nodiscard]] std::vector<Tag> list_tags(Graph& graph);

/// Names a commit whose graph is readable, where HEAD is the head of `branch`. A tag never moves,
/// so this throws if a tag or a branch has the name.
Tag create_tag(Graph& graph, std::string_view name, std::string_view commit = "HEAD",
               std::string_view branch = main_branch, const std::optional<std::string>& actor = {});

/// Returns the tag that was deleted.
Tag delete_tag(Graph& graph, std::string_view name, const std::optional<std::string>& actor = {});

}  // namespace omnigraph
