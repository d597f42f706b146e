#pragma once

#include "tests/model/world.hpp"

namespace model {

/// Makes one random edit to `draft`, which began as `stored`.
/// The draft stays a valid schema, though the data need not fit it.
void edit_schema(World& world, const Schema& stored, Schema& draft);

/// An edge type needs a node type in `schema`.
void add_random_type(World& world, Schema& schema, bool edge);

}  // namespace model
