#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "lib/import/plan/plan.hpp"

namespace omnigraph::importing {

/// Whether its last word is one such as `id`, `code` or `sku`.
[[nodiscard]] bool is_named_like_id(std::string_view name);

/// The properties that may be a key or part of one: all but structures, fractions and row numbers.
[[nodiscard]] Key key_candidates(const PlannedTable& draft);
/// The first two and the first three of `candidates`, unless they are all the properties.
[[nodiscard]] std::vector<Key> composite_keys(const PlannedTable& draft, const Key& candidates);

/// A hash of the row's cells in `key`; absent if they are all empty.
[[nodiscard]] std::optional<std::uint64_t> key_hash(const Part& part, const Row& row,
                                                    const Key& key);
/// How many of the first rows lack `key`, or repeat it.
[[nodiscard]] std::uint64_t count_repeats(const SurveyedTable& table, const Key& key,
                                          std::uint64_t rows);

/// Where a stored key was guessed, adds the command that sets one which would do for this table
/// too.
void hint_at_new_key(Error& error, const PlannedTable& plan);

}  // namespace omnigraph::importing
