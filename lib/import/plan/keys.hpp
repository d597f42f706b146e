#pragma once

#include <vector>

#include "lib/import/plan/table.hpp"

namespace omnigraph::importing {

/// Marks the key's columns: those of a stored type, those that --key names, or else a guess.
/// Throws if one is missing, or if no guess is complete.
void find_keys(std::vector<Table>& tables, const ImportRequest& request);

/// For a guess that has failed: `fault` says how, and the hint lists the columns that would do.
[[nodiscard]] Error no_key_found(const Table& table, std::string_view fault);

}  // namespace omnigraph::importing
