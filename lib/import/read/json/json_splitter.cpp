#include "lib/import/read/json/json_splitter.hpp"

#include <fmt/format.h>

#include <tuple>

#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::importing {

bool JsonSplitter::begin(Row& row) {
  if (json_.peek() == JsonScanner::end_of_text) return false;
  row.offset = json_.offset();
  row.cells.clear();
  row.fault = {};
  row.garbled = false;
  owned_count_ = 0;
  return true;
}

void JsonSplitter::read_cell(Row& row, std::uint32_t column) {
  const int first = json_.peek();
  if (first == '"') {
    const std::string_view rest = json_.ahead().substr(1);
    if (const std::size_t size = first_json_special(rest);
        size < rest.size() && rest[size] == '"') {
      row.cells.push_back(
          {.column = column, .form = Cell::Form::string, .text = rest.substr(0, size)});
      json_.advance(size + 2);
      return;
    }
  }
  const std::string_view raw = json_.raw_value();
  if (first == '"' || first == '{' || first == '[') {
    respell(row, {.column = column,
                  .form = first == '"' ? Cell::Form::string : Cell::Form::structure,
                  .text = raw});
  } else if (raw != "null") {
    row.cells.push_back({.column = column, .form = form_of_word(raw), .text = raw});
  }
}

void JsonSplitter::reject_value(Row& row, std::string_view reason, std::string_view wanted) {
  const std::string_view value = json_.raw_value();
  if (value[0] != '"' && value[0] != '[' && value[0] != '{') std::ignore = form_of_word(value);
  row.fault = reason;
  row.detail = fmt::format("expected {}, found {}", wanted, excerpt(value));
}

// Python writes the floats that JSON lacks as bare words. They are read as a CSV cell would be.
Cell::Form JsonSplitter::form_of_word(std::string_view word) const {
  if (is_json_number(word)) return Cell::Form::number;
  if (word == "true" || word == "false" || word == "null") return Cell::Form::boolean;
  if (word == "NaN" || word == "Infinity" || word == "-Infinity") return Cell::Form::text;
  throw json_.invalid(fmt::format("'{}' is no value", excerpt(word)));
}

// For a string with escapes, an array or an object.
void JsonSplitter::respell(Row& row, Cell cell) {
  static const Property any_json{.type = {.scalar = Scalar::json}};
  if (cell.text != "[]" && cell.text != "{}") {
    if (owned_count_ == owned_.size()) owned_.emplace_back();
    std::string& text = owned_[owned_count_++];
    try {
      if (cell.form == Cell::Form::string) {
        text = json_string_text(cell.text);
      } else {
        text.clear();
        cell.rounded = append_canonical(text, cell.text, "", any_json) == Precision::rounded;
      }
    } catch (const BadInput&) {
      row.fault = "invalid JSON value";
      row.detail =
          fmt::format("this is invalid JSON, or has a key twice or a number beyond F64: {}",
                      excerpt(cell.text));
      return;
    }
    cell.text = text;
  }
  row.cells.push_back(cell);
}

}  // namespace omnigraph::importing
