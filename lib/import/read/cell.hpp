#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/text/strings.hpp"
#include "omnigraph/schema.hpp"

/// What one cell of a table may mean.
namespace omnigraph::importing {

inline constexpr std::string_view no_break_space = "\xC2\xA0";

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
using Shapes = std::uint64_t;

namespace shape {

enum : Shapes {
  blank = 1U << 0,  ///< Only spaces, or nothing.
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

  // It has two readings, and its column's spelling is not known.
  point_in_doubt = 1U << 16,  ///< As 4.000.
  comma_in_doubt = 1U << 17,
  date_in_doubt = 1U << 18,
  against_order = 1U << 19,  ///< A date, but not in its column's order.

  // With another bit: a stored type reads it so, but it makes no new column of that type.
  respelled = 1U << 20,
  grouped = 1U << 21,  ///< As 1,234,567.
  lossy = 1U << 22,    ///< Of a whole column: F64 would make two of its values one.

  // The rest decide no type by themselves.
  shows_point = 1U << 23,
  shows_comma = 1U << 24,
  shows_day_first = 1U << 25,
  shows_month_first = 1U << 26,
  shortened = 1U << 27,   ///< As 4.00638E+12, which is how a spreadsheet shows a long number.
  short_year = 1U << 28,  ///< Text such as 3/14/26.
  padded = 1U << 29,      ///< A fraction of two or more digits that ends in zero.
  inexact = 1U << 30,     ///< It has more digits than its F64 is printed with.
  padded_if_fraction = Shapes{1} << 31,  ///< These two are of a number in doubt.
  decimal_if_fraction = Shapes{1} << 32,
  too_long_for_a_key = Shapes{1} << 33,
  escaped_null = Shapes{1} << 34,  ///< As `\N`, which databases write for null.
  guarded = Shapes{1} << 35,       ///< As `'=1`, which `export` writes for `=1`.
  no_decimals = Shapes{1} << 36,   ///< Shifted left by the width of a fraction.

  nullish = blank | null_word,
  number_in_doubt = point_in_doubt | comma_in_doubt,
  number = integer | big_integer | whole_decimal | decimal | number_in_doubt,
  date = iso_date | year_first_date | dotted_date | day_month_date | month_day_date | ordered_date,
  unsettled = number_in_doubt | date_in_doubt | against_order,
  marks = shows_point | shows_comma,
  orders = shows_day_first | shows_month_first,
  widths = ~(no_decimals - 1),
  signs = ~(shows_point - 1),
};

}  // namespace shape

enum class DateOrder : std::uint8_t { unknown, day_first, month_first };

/// How a column writes what could be read in two ways.
struct Spelling {
  char decimal_mark = 0;     ///< For 4.000 and 1,234. It is 0 if it is not known.
  bool reads_commas = true;  ///< Whether 2,5 is a number.
  DateOrder order = DateOrder::unknown;

  bool operator==(const Spelling&) const = default;
};

struct Meaning {
  Shapes shapes = shape::text;
  std::string_view text;  ///< A number or Bool as JSON spells it, or a date or time as ISO does.
};

/// The result may view `scratch`.
[[nodiscard]] Meaning meaning_of(const Cell& cell, Spelling spelling, std::string& scratch);
/// The same for trimmed text that is no number.
[[nodiscard]] Meaning meaning_as_date(std::string_view text, DateOrder order, std::string& scratch);
/// From 1, for an English name or its short form in any case; otherwise 0.
[[nodiscard]] unsigned month_named(std::string_view word);

/// What a column whose cells have `shapes` under no spelling has under this one.
[[nodiscard]] Shapes settled(Shapes shapes, Spelling spelling);
/// Whether each of `shapes` is null, or one of `allowed`.
[[nodiscard]] inline bool holds_only(Shapes shapes, Shapes allowed) {
  return (shapes & ~(allowed | shape::nullish | shape::signs)) == 0;
}

/// The type of a new column whose cells have these settled shapes.
[[nodiscard]] Scalar scalar_for(Shapes shapes, bool is_key);
/// The shapes that a stored property reads. None, for a type that no column is guessed to have.
[[nodiscard]] Shapes shapes_read_by(const ValueType& type, bool is_key);

/// Whether `text` has the `'` by which `export` keeps a spreadsheet from running it as a formula.
[[nodiscard]] inline bool is_guarded(std::string_view text) {
  return text.size() > 1 && text[0] == '\'' &&
         std::string_view{"=+-@\t\r\n'"}.find(text[1]) != std::string_view::npos;
}

}  // namespace omnigraph::importing
