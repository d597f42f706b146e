#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/scanner.hpp"
#include "lib/schema/types.hpp"

namespace omnigraph {

/// The types that `source` declares: interfaces, then nodes, then edges, each by name.
/// Interfaces are copied in, and a bare `@key`, `@unique` or `@index` becomes a constraint.
/// Throws for the first fault, naming `file`, the line and the column.
[[nodiscard]] std::vector<Type> parse_schema(std::string_view source, std::string_view file);

/// Throws for a `@check` pattern that does not compile. Reading a graph needs no patterns, so
/// this stands apart from `parse_schema`.
void check_patterns(const std::vector<Type>& types, std::string_view source, std::string_view file);

/// A property's or a parameter's type, with its `?`.
[[nodiscard]] ValueType parse_value_type(Scanner& in);

}  // namespace omnigraph
