#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/state/graph.hpp"

namespace omnigraph {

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
