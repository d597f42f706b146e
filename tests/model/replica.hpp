#pragma once

#include <omnigraph.hpp>

#include "tests/model/state.hpp"

namespace model {

/// Requires that the SQLite replica in `file` has a table for each type, a column for each
/// property and a row for each entity, and no others.
void require_replica(const omnigraph::Path& file, const State& state);

}  // namespace model
