#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/feed/change.hpp"
#include "lib/graph.hpp"

namespace omnigraph {

struct ExportRequest {
  std::string branch{main_branch};
  std::optional<std::string> at;  ///< A retained commit, in place of the branch's head.
  std::set<std::string> types;    ///< As they were called at that commit; empty for all.
  std::optional<std::string> id;  ///< Only the entities with this id, of which there must be one.
};

/// Sends entities as one block of inserts: edge types first, each kind by name, then by id.
void export_graph(Graph& graph, const ExportRequest& request, ChangeSink& sink);

struct Census {
  struct Entry {
    Kind kind;
    std::string type_name;
    std::uint64_t entities;
  };
  std::string branch;
  std::int64_t version = 0;
  std::vector<Entry> types;  ///< In export order.
};

/// Counts a branch's entities without reading them.
[[nodiscard]] Census take_census(Graph& graph, const std::string& branch);

}  // namespace omnigraph
