#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "omnigraph/change.hpp"

namespace omnigraph {

/// Pairs deleted and inserted rows that differ in exactly one property, and share some value.
/// Returns their indexes, by the inserted row. No row is in two pairs, and the time is linear in
/// the number of cells.
[[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> pair_rows(
    std::span<const Fields> deleted, std::span<const Fields> inserted, const Type& type);

}  // namespace omnigraph
