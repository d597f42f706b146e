#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/schema/plan.hpp"
#include "lib/write/options.hpp"
#include "store/base/error.hpp"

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

}  // namespace omnigraph
