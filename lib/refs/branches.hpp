#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/state/graph.hpp"

namespace omnigraph {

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

}  // namespace omnigraph
