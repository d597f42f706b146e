#pragma once

#include <string_view>
#include <vector>

#include "lib/schema/rules.hpp"
#include "lib/schema/scanner.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

/// The types that `source` declares: interfaces, then nodes, then edges, each by name.
/// Interfaces are copied in, and a bare `@key`, `@unique` or `@index` becomes a constraint.
/// Throws for the first fault, naming `file`, the line and the column.
[[nodiscard]] std::vector<Type> parse_schema(std::string_view source, std::string_view file,
                                             Rules rules = Rules::all);

/// A property's or a parameter's type, with its `?`.
[[nodiscard]] ValueType parse_value_type(Scanner& in);

}  // namespace omnigraph
