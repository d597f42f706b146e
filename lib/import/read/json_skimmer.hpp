#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/import/read/dump.hpp"

/// Finds the rows in a JSON text of any size, by its strings and brackets alone.
namespace omnigraph::importing {

/// A row and the values in it may have this many levels.
inline constexpr std::size_t max_row_depth = 201;

/// Follows one string, array or object to its end, over as many parts as its text comes in.
class JsonNesting {
 public:
  /// How many bytes of `part` belong to the value if it ends there, and otherwise npos.
  [[nodiscard]] std::size_t end_in(std::string_view part);
  [[nodiscard]] std::size_t deepest() const { return deepest_; }

 private:
  std::size_t depth_ = 0;
  std::size_t deepest_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// White space, and the bytes of a byte order mark, which files that were joined have between rows.
[[nodiscard]] inline bool is_json_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\xEF' || c == '\xBB' ||
         c == '\xBF';
}
/// Whether `c` cannot be part of a number or a word.
[[nodiscard]] inline bool ends_json_word(char c) {
  return is_json_space(c) || c == ',' || c == '}' || c == ']';
}

/// The text of a JSON string, given with its quotes. Throws BadInput if it is none.
[[nodiscard]] std::string json_string_text(std::string_view quoted);

struct JsonRows {
  std::vector<Dump::Piece> pieces;     ///< Whole rows, with only commas and spaces between.
  std::optional<std::string> records;  ///< See `Dump::records`.
};

/// As in "under 'data'", for a value of `Dump::records`.
[[nodiscard]] std::string place_of_rows(const std::string& records);

/// Throws unless the text is complete, and tells where its rows are.
[[nodiscard]] JsonRows find_json_rows(const Source& source, const DumpOptions& options);

}  // namespace omnigraph::importing
