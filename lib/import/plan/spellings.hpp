#pragma once

#include "lib/import/read/cell.hpp"
#include "omnigraph/import.hpp"

namespace omnigraph::importing {

/// What tells how one column of one file is spelled.
struct SpellingClues {
  const ValueType* type = nullptr;  ///< Null if it is yet to be guessed.
  char separator = 0;
  Shapes own = 0;
  /// Of the columns that are known to hold numbers or dates, as far as this one may follow them.
  Shapes typed_columns = 0;
  bool has_decimal_commas = false;  ///< Any column of the file looks so.
};

/// `given` are the flags of this import, which `settings` include. What nothing settles, or what
/// the values speak against, stays unknown.
[[nodiscard]] Spelling spelling_for(const SpellingClues& clues, const Settings& settings,
                                    const Settings& given);

/// For a value with these shapes that its type cannot read: the cause and its flag, or nothing.
[[nodiscard]] std::string_view spelling_advice(Shapes shapes, const ValueType& type);

}  // namespace omnigraph::importing
