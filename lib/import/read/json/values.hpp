#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "lib/import/read/row_source.hpp"

/// The parts of JSON that all its readers share.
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

/// Reads the values of a piece from the left. Broken syntax between values throws.
class JsonSplitter : public RowSplitter {
 public:
  void start(std::string_view piece, std::uint64_t offset) override;

 protected:
  explicit JsonSplitter(const TableText& table) : table_{table} {}

  /// Goes to the start of `row`, and empties it.
  void begin(Row& row);
  /// The next byte that is no white space; 0 at the end.
  char peek() {
    while (at_ < text_.size() && is_json_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }
  bool accept(char wanted) { return peek() == wanted && ++at_ > 0; }
  void expect(char wanted);
  std::string_view raw_value();
  /// Adds the next value to `row`, unless it is null. One that is broken within makes a bad row.
  void read_cell(Row& row, std::uint32_t column);
  /// Takes the next value, which should have been `wanted`, and makes `row` a bad one.
  void reject_value(Row& row, std::string_view reason, std::string_view wanted);
  [[nodiscard]] Error invalid(std::string_view what) const;

  std::string_view text_;
  std::uint64_t offset_ = 0;
  std::size_t at_ = 0;

 private:
  [[nodiscard]] Cell::Form form_of_word(std::string_view word) const;
  void respell(Row& row, Cell cell);

  const TableText& table_;
  std::deque<std::string> owned_;  ///< The texts of cells that the file spells otherwise.
  std::size_t owned_count_ = 0;
};

}  // namespace omnigraph::importing
