#pragma once

#include <vector>

#include "omnigraph/schema.hpp"

namespace omnigraph {

/// What a type asks of its stored entities under a commit's schema that it did not under the
/// parent's. With none of it, a change of schema reads no entity.
struct NewRules {
  bool values = false;  ///< A required value, `@range`, `@check`, or a key of another type.
  bool cardinality = false;
  /// Those of `Type::indexes` that must be built, or checked anew.
  std::vector<std::size_t> indexes;

  NewRules() = default;
  NewRules(const Type& old, const Type& now);

  [[nodiscard]] bool any() const { return values || cardinality || !indexes.empty(); }
  [[nodiscard]] bool has_index(std::size_t index) const;
};

}  // namespace omnigraph
