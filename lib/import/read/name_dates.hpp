#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/import/read/cell.hpp"

/// The dates in the names of files.
namespace omnigraph::importing {

/// `stem` without what changes from one dump to the next: dates, times and a download's `(1)`.
[[nodiscard]] std::string undated(std::string stem);

/// For each path, the time in its name, or else in those of its folders, in Unix microseconds.
/// Throws if one has none. Unless `order` is known, the names together must show whether 01-02-2026
/// begins with the day or the month.
[[nodiscard]] std::vector<std::int64_t> times_in_names(const std::vector<std::string>& paths,
                                                       DateOrder order);

}  // namespace omnigraph::importing
