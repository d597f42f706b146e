#pragma once

#include <optional>

#include "lib/import/plan/table.hpp"
#include "lib/state/state.hpp"

namespace omnigraph::importing {

/// The declaration that the table's stored type needs to take it; absent if it fits as it is.
/// Throws, with every difference and the ways on, if that is more than the request allows.
[[nodiscard]] std::optional<Type> follow_drift(Table& table, State& stored,
                                               const ImportRequest& request, Remarks& remarks);

}  // namespace omnigraph::importing
