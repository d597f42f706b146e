#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/survey.hpp"

namespace omnigraph::comparing {

/// One table as two files have it, surveyed as a whole so that both get the same types.
struct TablePair {
  importing::SurveyedTable table;  ///< It has a part for each side that is there.
  /// The rows of the older and the newer side that may differ. The others are equal, byte for byte.
  std::array<std::vector<importing::Piece>, 2> differing;
  std::uint64_t repeats = 0;  ///< Rows whose key one of the equal rows has too.

  /// What the older file calls a column; absent if the newer file has added it.
  [[nodiscard]] std::optional<std::string> older_name(std::size_t column) const;
  [[nodiscard]] bool is_dropped(std::size_t column) const;
};

/// `older` and `newer` are opened tables of one type, of which one may be null. The key that they
/// show goes into `request.guessed_keys`.
[[nodiscard]] TablePair pair_tables(const importing::SurveyedTable* older,
                                    const importing::SurveyedTable* newer, ImportRequest& request);

}  // namespace omnigraph::comparing
