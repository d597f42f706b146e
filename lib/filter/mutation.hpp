#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/filter/expression.hpp"
#include "omnigraph/schema.hpp"

/// The mutation language, parsed but not yet tied to a schema. Offsets are into its source.
namespace omnigraph {

struct Assignment {
  Name name;
  Operand value;
};

struct MutationStatement {
  Op op = Op::insert;
  std::string type_name;
  std::vector<Assignment> assignments;
  Expression condition;  ///< Unused by an insert.
  std::size_t offset = 0;
};

struct MutationQuery {
  std::string name;
  std::vector<Property> parameters;
  std::vector<MutationStatement> statements;  ///< Empty for a read query.
  bool bare = false;  ///< Written without `query`, so its parameters have no types.
};

/// The queries in `source`. Throws for the first fault, naming `file`, the line and the column.
[[nodiscard]] std::vector<MutationQuery> parse_queries(std::string_view source,
                                                       std::string_view file);

/// The mutation called `name`, or else the only one.
[[nodiscard]] const MutationQuery& select_query(const std::vector<MutationQuery>& queries,
                                                const std::optional<std::string>& name);

}  // namespace omnigraph
