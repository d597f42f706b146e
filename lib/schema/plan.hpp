#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/steps.hpp"

namespace omnigraph {

struct SchemaPlan {
  std::vector<SchemaStep> steps;
  std::vector<Lineage> lineages;  ///< Those of the new schema, if the plan is supported.
  std::vector<TypeNumber> dropped_types;
  bool drops_data = false;
  /// The arguments with which `rewrite` gives the keys and types that no step can.
  std::vector<std::string> rewrite_arguments;

  [[nodiscard]] bool supported() const;
};

/// Tells whether no entity has a value in a property of the old schema, which may then take any
/// type.
using UnusedTest = std::function<bool(const Type&, const Property&)>;

/// The steps from `old` to the schema in `source`. Throws only if `source` itself is invalid.
[[nodiscard]] SchemaPlan plan_schema(const Catalog& old, std::string_view source,
                                     std::string_view file, DropMode mode = DropMode::soft,
                                     const UnusedTest& is_unused = {});

}  // namespace omnigraph
