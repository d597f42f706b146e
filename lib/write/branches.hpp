#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/graph.hpp"

namespace omnigraph {

/// The live branches, sorted.
[[nodiscard]] std::vector<std::string> list_branches(Graph& graph);

/// Makes a branch at the head of `from`. It copies nothing and writes no commit.
void create_branch(Graph& graph, std::string_view name, std::string_view from = main_branch,
                   const std::optional<std::string>& actor = {});

/// Its commits stay readable by id until a cleanup. Its cursors are void for good.
/// With `if_commit`, only while that is its head.
void delete_branch(Graph& graph, std::string_view name,
                   const std::optional<std::string>& actor = {},
                   const std::optional<std::string>& if_commit = {});

/// `create_branch` inside a write transaction that `tool` has open.
void add_branch(Graph& graph, std::string_view name, std::string_view from,
                const std::optional<std::string>& actor, std::string tool);

}  // namespace omnigraph
