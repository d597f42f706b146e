#include "lib/import/read/json/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::importing {

std::size_t JsonNesting::end_in(std::string_view part) {
  std::size_t at = 0;
  while (at < part.size()) {
    if (escaped_) {
      escaped_ = false;
      ++at;
    } else if (in_string_) {
      at += first_json_special(part.substr(at));
      if (at == part.size()) break;
      const char special = part[at++];
      escaped_ = special == '\\';
      in_string_ = special != '"';
      if (!in_string_ && depth_ == 0) return at;
    } else {
      // The two kinds of bracket differ in one bit.
      const auto is_plain = [](char c) {
        return c != '"' && (c | 0x20) != '{' && (c | 0x20) != '}';
      };
      while (at < part.size() && is_plain(part[at])) ++at;
      if (at == part.size()) break;
      const char mark = part[at++];
      in_string_ = mark == '"';
      if ((mark | 0x20) == '{') deepest_ = std::max(deepest_, ++depth_);
      if ((mark | 0x20) == '}' && --depth_ == 0) return at;
    }
  }
  return std::string_view::npos;
}

std::string json_string_text(std::string_view quoted) {
  const std::string_view inner = quoted.substr(1, quoted.size() - 2);
  if (first_json_special(inner) == inner.size()) return std::string{inner};
  return unquote(canonical_value(quoted, "", {}));
}

void JsonSplitter::start(std::string_view piece, std::uint64_t offset) {
  text_ = piece;
  offset_ = offset;
  at_ = 0;
}

void JsonSplitter::begin(Row& row) {
  at_ = row.offset - offset_;
  row.cells.clear();
  row.fault = {};
  row.garbled = false;
  owned_count_ = 0;
}

Error JsonSplitter::invalid(std::string_view what) const {
  return table_.fault(offset_ + std::min(at_, text_.size()), fmt::format("invalid JSON: {}", what),
                      "correct the file");
}

void JsonSplitter::expect(char wanted) {
  if (!accept(wanted)) throw invalid(fmt::format("expected '{}'", wanted));
}

std::string_view JsonSplitter::raw_value() {
  const char first = peek();
  const std::string_view rest = text_.substr(at_);
  const std::size_t size =
      first == '"' || first == '{' || first == '['
          ? JsonNesting{}.end_in(rest)
          : static_cast<std::size_t>(std::ranges::find_if(rest, ends_json_word) - rest.begin());
  if (size == 0 || size == std::string_view::npos) throw invalid("expected a value");
  at_ += size;
  return rest.substr(0, size);
}

void JsonSplitter::read_cell(Row& row, std::uint32_t column) {
  const char first = peek();
  if (first == '"') {
    const std::string_view rest = text_.substr(at_ + 1);
    if (const std::size_t size = first_json_special(rest);
        size < rest.size() && rest[size] == '"') {
      row.cells.push_back(
          {.column = column, .form = Cell::Form::string, .text = rest.substr(0, size)});
      at_ += size + 2;
      return;
    }
  }
  const std::string_view raw = raw_value();
  if (first == '"' || first == '{' || first == '[') {
    respell(row, {.column = column,
                  .form = first == '"' ? Cell::Form::string : Cell::Form::structure,
                  .text = raw});
  } else if (raw != "null") {
    row.cells.push_back({.column = column, .form = form_of_word(raw), .text = raw});
  }
}

void JsonSplitter::reject_value(Row& row, std::string_view reason, std::string_view wanted) {
  const std::string_view value = raw_value();
  if (value[0] != '"' && value[0] != '[' && value[0] != '{') std::ignore = form_of_word(value);
  row.fault = reason;
  row.detail = fmt::format("expected {}, found {}", wanted, excerpt(value));
}

// Python writes the floats that JSON lacks as bare words. They are read as a CSV cell would be.
Cell::Form JsonSplitter::form_of_word(std::string_view word) const {
  if (is_json_number(word)) return Cell::Form::number;
  if (word == "true" || word == "false" || word == "null") return Cell::Form::boolean;
  if (word == "NaN" || word == "Infinity" || word == "-Infinity") return Cell::Form::text;
  throw invalid(fmt::format("'{}' is no value", excerpt(word)));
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
