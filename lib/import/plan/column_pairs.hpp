#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace omnigraph::importing {

/// One column over some rows: a hash of each value, and 0 for null.
using ColumnHashes = std::vector<std::uint64_t>;

/// Pairs columns that are gone with new ones that have their values in nine of ten rows. `fresh[i]`
/// has all the new columns, as they read in the type of `gone[i]`. Returns places in both lists.
[[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> pair_columns(
    const std::vector<ColumnHashes>& gone,
    const std::vector<const std::vector<ColumnHashes>*>& fresh);

}  // namespace omnigraph::importing
