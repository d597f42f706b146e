#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/schema/types.hpp"

/// What one cell of a table may mean.
namespace omnigraph::importing {

inline constexpr std::string_view no_break_space = "\xC2\xA0";

[[nodiscard]] inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// A cell that is not null.
struct Cell {
  /// `text` is what CSV has. The rest are JSON's: a structure is an array or object, in canonical
  /// JSON.
  enum class Form : std::uint8_t { text, string, number, boolean, structure };

  std::uint32_t column = 0;
  Form form = Form::text;
  bool rounded = false;  ///< A structure holds a number that has lost digits.
  std::string_view text;
};

/// What a cell looks like, as a set of bits. The union over a column decides its type.
using Shapes = std::uint32_t;

namespace shape {

enum : Shapes {
  blank = 1U << 0,  ///< Only spaces.
  null_word = 1U << 1,
  boolean = 1U << 2,
  integer = 1U << 3,        ///< Up to 2^53, so F64 holds it too.
  big_integer = 1U << 4,    ///< Only I64 holds it.
  whole_decimal = 1U << 5,  ///< As 142.0.
  decimal = 1U << 6,
  iso_date = 1U << 7,
  year_first_date = 1U << 8,
  dotted_date = 1U << 9,
  day_month_date = 1U << 10,
  month_day_date = 1U << 11,
  ordered_date = 1U << 12,  ///< As 25/03/2026, where the order of day and month is not fixed.
  instant = 1U << 13,
  text = 1U << 14,
  structure = 1U << 15,

  /// With another bit: a stored type reads it so, but it makes no new column of that type.
  respelled = 1U << 16,
  /// It has two readings, and its column's spelling is not known.
  unsettled_number = 1U << 17,
  unsettled_date = 1U << 18,
  against_order = 1U << 19,  ///< A date, but not in its column's order.

  // What it shows of its column's spelling.
  shows_point = 1U << 20,
  shows_comma = 1U << 21,
  hints_point = 1U << 22,  ///< As 0.125, which has three decimals but cannot be thousands.
  hints_comma = 1U << 23,
  shows_day_first = 1U << 24,
  shows_month_first = 1U << 25,
  lone_comma = 1U << 26,  ///< As "1,234" in a file of commas, which is read as thousands.
  shortened = 1U << 27,   ///< As 4.00638E+12, which is how a spreadsheet shows a long number.

  nullish = blank | null_word,
  number = integer | big_integer | whole_decimal | decimal,
  date = iso_date | year_first_date | dotted_date | day_month_date | month_day_date | ordered_date,
  unsettled = unsettled_number | unsettled_date | against_order,
  marks = shows_point | shows_comma,
  hints = hints_point | hints_comma,
  orders = shows_day_first | shows_month_first,
  signs = marks | hints | orders | lone_comma | shortened,
};

}  // namespace shape

enum class DateOrder : std::uint8_t { unknown, day_first, month_first };

/// As a decimal mark: it is not known, and may be a comma whatever the file's separator.
inline constexpr char either_decimal_mark = '?';

/// How a column writes what could be read in two ways.
struct Spelling {
  char decimal_mark = 0;  ///< 0 if it is not known.
  DateOrder order = DateOrder::unknown;

  bool operator==(const Spelling&) const = default;
};

struct Meaning {
  Shapes shapes = shape::text;
  std::string_view text;  ///< A number or Bool as JSON spells it, or a date or time as ISO does.
};

/// `separator` is that of the cell's file, or 0. The result may view `scratch`.
[[nodiscard]] Meaning meaning_of(const Cell& cell, char separator, Spelling spelling,
                                 std::string& scratch);
/// The same for trimmed text that is no number.
[[nodiscard]] Meaning meaning_as_date(std::string_view text, DateOrder order, std::string& scratch);
/// From 1, for an English name or its short form in any case; otherwise 0.
[[nodiscard]] unsigned month_named(std::string_view word);

/// The type of a new column whose cells have these shapes.
[[nodiscard]] Scalar scalar_for(Shapes shapes, Spelling spelling, bool is_key);
/// The shapes that a stored property reads. None, for a type that no column is guessed to have.
[[nodiscard]] Shapes shapes_read_by(const ValueType& type, bool is_key);

}  // namespace omnigraph::importing
