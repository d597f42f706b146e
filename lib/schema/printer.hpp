#pragma once

#include <string>
#include <vector>

#include "omnigraph/schema.hpp"

namespace omnigraph {

/// As the schema language writes it, such as `enum(a, b)?`.
[[nodiscard]] std::string source_of(const ValueType& type);

/// A declaration that parses back to `type`, with its properties in `declared_order`.
[[nodiscard]] std::string source_of(const Type& type);

/// The text of `catalog` with each of `types` in place of the declaration of its kind and name,
/// or else at the end. All other text stays as it is, comments too.
[[nodiscard]] std::string source_with(const Catalog& catalog, const std::vector<Type>& types);

}  // namespace omnigraph
