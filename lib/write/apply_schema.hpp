#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/schema/plan.hpp"
#include "lib/write/options.hpp"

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

/// Changes the schema in one commit on main, touching no entity.
/// Throws for an unsupported step, and while any other branch exists.
SchemaResult apply_schema(Graph& graph, const SchemaRequest& request);

}  // namespace omnigraph
