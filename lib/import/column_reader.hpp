#pragma once

#include <string>
#include <string_view>

#include "lib/import/read/cell.hpp"
#include "lib/value/value.hpp"
#include "omnigraph/import.hpp"

namespace omnigraph::importing {

/// Reads texts as `import --column` reads the cells of a CSV column.
class ColumnReader {
 public:
  /// Of `settings` it takes the null words, the date order and the decimal mark.
  ColumnReader(std::string owner, Property property, Settings settings);

  /// Showing it all the texts first lets them settle how they are spelled, as in an import.
  void survey(std::string_view text);
  /// Appends the canonical value, or nothing for null. Throws BadInput.
  Precision append(std::string& out, std::string_view text) const;

 private:
  [[nodiscard]] bool is_null(std::string_view text) const;
  void settle();

  std::string owner_;
  Property property_;
  Settings settings_;
  Shapes shapes_ = 0;
  Spelling spelling_;
};

}  // namespace omnigraph::importing
