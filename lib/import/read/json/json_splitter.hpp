#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "lib/import/read/json/json_scanner.hpp"

namespace omnigraph::importing {

/// Makes cells of JSON values, for the rows that are objects and those that are arrays.
class JsonSplitter : public RowSplitter {
 public:
  void start(std::string_view piece, std::uint64_t offset) override {
    json_.confine_to(piece, offset);
  }

 protected:
  explicit JsonSplitter(const TableText& table) : json_{table} {}

  /// Goes to the next row, and empties `row` for it; false after the last.
  [[nodiscard]] bool begin(Row& row);
  /// Adds the next value to `row`, unless it is null. One that is broken within makes a bad row.
  void read_cell(Row& row, std::uint32_t column);
  /// Takes the next value, which should have been `wanted`, and makes `row` a bad one.
  void reject_value(Row& row, std::string_view reason, std::string_view wanted);

  JsonScanner json_;

 private:
  [[nodiscard]] Cell::Form form_of_word(std::string_view word) const;
  void respell(Row& row, Cell cell);

  std::deque<std::string> owned_;  ///< The texts of cells that the file spells otherwise.
  std::size_t owned_count_ = 0;
};

}  // namespace omnigraph::importing
