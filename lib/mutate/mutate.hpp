#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/write/options.hpp"

namespace omnigraph {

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

}  // namespace omnigraph
