#pragma once

#include <optional>
#include <vector>

#include "lib/import/survey.hpp"

namespace omnigraph::comparing {

using importing::Part;
using importing::Piece;

/// Two files' rows, by whether the other file has the same bytes. Each row has one match at most.
struct MatchedRows {
  std::vector<Piece> equal;  ///< In the older file.
  std::vector<Piece> only_older;
  std::vector<Piece> only_newer;
  std::uint64_t equal_count = 0;  ///< Blank lines too.
};

/// Absent if equal bytes need not mean equal cells, or the hashes would take too much memory.
[[nodiscard]] std::optional<MatchedRows> match_equal_rows(const Part& older, const Part& newer);

}  // namespace omnigraph::comparing
