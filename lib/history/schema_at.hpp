#pragma once

#include <memory>
#include <string>

#include "lib/schema/catalog.hpp"
#include "lib/state/graph.hpp"

namespace omnigraph {

/// The schema at a commit, where HEAD is the head of `branch`. Cleanup never takes one.
[[nodiscard]] std::shared_ptr<const Catalog> schema_at(Graph& graph,
                                                       std::string_view commit = "HEAD",
                                                       std::string_view branch = main_branch);

}  // namespace omnigraph
