#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/catalog.hpp"

namespace omnigraph {

/// One step from a schema to the next.
struct SchemaStep {
  std::string text;  ///< For people.
  std::string json;  ///< A compact JSON object.
  bool supported = true;
};

struct SchemaPlan {
  std::vector<SchemaStep> steps;
  std::vector<Lineage> lineages;        ///< Those of the new schema, if the plan is supported.
  std::optional<std::string> reshaped;  ///< The first type that makes this a schema boundary.
  std::vector<TypeNumber> dropped_types;
  bool drops_data = false;

  [[nodiscard]] bool supported() const;
};

enum class DropMode : std::uint8_t { soft, hard };

/// The steps from `old` to the schema in `source`. Throws only if `source` itself is invalid.
[[nodiscard]] SchemaPlan plan_schema(const Catalog& old, std::string_view source,
                                     std::string_view file, DropMode mode = DropMode::soft);

}  // namespace omnigraph
