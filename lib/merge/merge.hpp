#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "lib/write/options.hpp"

namespace omnigraph {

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

}  // namespace omnigraph
