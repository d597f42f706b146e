#include "lib/import/read/cell.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "lib/text/decimal.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/number.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::array<std::string_view, 7> null_words{"NA",  "N/A",  "NULL", "null",
                                                     "NaN", "#N/A", "\\N"};
constexpr std::size_t most_float_digits = 17;
constexpr std::size_t surely_exact_digits = 15;
constexpr std::size_t widest_fraction = 27;
constexpr std::size_t none = std::string_view::npos;

std::size_t leading_digits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  return count;
}

Shapes shape_of_whole(std::string_view number, std::size_t digits) {
  if (number == "-0") return shape::whole_decimal;
  if (digits <= surely_exact_digits) return shape::integer;
  std::int64_t value = 0;
  if (std::from_chars(number.begin(), number.end(), value).ec != std::errc{}) return shape::text;
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  return value >= -exact && value <= exact ? shape::integer : shape::big_integer;
}

// Requires a number as JSON spells it.
Shapes shape_of_number(std::string_view number) {
  const std::string_view magnitude = number.substr(number[0] == '-' ? 1 : 0);
  const std::size_t whole = leading_digits(magnitude);
  if (whole == magnitude.size()) return shape_of_whole(number, whole);
  const std::string_view fraction = magnitude.substr(whole + 1);
  if (magnitude.size() <= surely_exact_digits && magnitude[whole] == '.' &&
      leading_digits(fraction) == fraction.size()) {
    return fraction.find_first_not_of('0') == none ? shape::whole_decimal : shape::decimal;
  }
  const Decimal decimal = decimal_of(number);
  // Beyond these powers of ten, F64 overflows or has fewer digits.
  if (decimal.digits.size() > most_float_digits || decimal.point < -306 || decimal.point > 309)
    return shape::text;
  std::string out;
  if (!append_number(out, number, Scalar::f64)) return shape::text;
  const bool exact = compare_numbers(out, number) == 0;
  // Programs print a float with spare digits, but nobody prints one so with two decimals.
  if (!exact && fraction.size() <= 2) return shape::text;
  const bool is_whole =
      decimal.point >= std::ssize(decimal.digits) && append_number(out, number, Scalar::i64);
  return (is_whole ? shape::whole_decimal : shape::decimal) | (exact ? 0 : Shapes{shape::inexact});
}

bool is_grouped(std::string_view whole, char mark) {
  if (whole.size() % 4 == 0 || whole[0] == '0') return false;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    if ((whole.size() - at) % 4 == 0 ? whole[at] != mark : !is_digit(whole[at])) return false;
  }
  return true;
}

// The mark that `digits` show to be the decimal one, or 0 if it may as well group thousands.
char decimal_mark_in(std::string_view digits, bool has_exponent) {
  const std::size_t last = digits.find_last_of(".,");
  const char mark = digits[last];
  const char other = mark == '.' ? ',' : '.';
  if (digits.find(other) != none) return mark;
  if (digits.find(mark) != last) return other;
  return digits.size() - last == 4 && !has_exponent && is_grouped(digits, mark) ? '\0' : mark;
}

Shapes shape_in_doubt(std::string_view digits) {
  Shapes shapes = digits.find('.') != none ? shape::point_in_doubt : shape::comma_in_doubt;
  if (digits.ends_with('0')) shapes |= shape::padded_if_fraction;
  return digits.ends_with("000") ? shapes : shapes | shape::decimal_if_fraction;
}

Shapes shape_of_fraction(std::string_view fraction) {
  const Shapes width = Shapes{shape::no_decimals} << std::min(fraction.size(), widest_fraction);
  return fraction.size() > 1 && fraction.ends_with('0') ? width | shape::padded : width;
}

// Excel saves a number of twelve digits or more with only six of them.
bool is_shortened(std::string_view digits, std::string_view exponent) {
  return exponent.starts_with("E+") && digits.size() <= 7 && parse_count(exponent.substr(2)) >= 11;
}

// Absent shapes mean that it is no number.
Meaning meaning_as_number(std::string_view text, Spelling spelling, std::string& scratch) {
  const std::string_view sign = text.substr(0, text[0] == '-' ? 1 : 0);
  const std::string_view magnitude = text.substr(sign.size());
  const std::size_t first_digits = leading_digits(magnitude);
  std::size_t size = first_digits;
  if (size == magnitude.size() && size > 0)
    return {size > 1 && magnitude[0] == '0' ? shape::text : shape_of_whole(text, size), text};
  while (size < magnitude.size() &&
         (is_digit(magnitude[size]) || magnitude[size] == '.' || magnitude[size] == ',')) {
    ++size;
  }
  const std::string_view digits = magnitude.substr(0, size);
  const std::string_view exponent = magnitude.substr(size);
  if (digits.empty() || (!exponent.empty() && exponent[0] != 'e' && exponent[0] != 'E')) return {0};
  const bool has_mark = size > first_digits;
  // Product codes look like 3E10.
  if (!has_mark && exponent.find_first_of("+-") == none) return {0};

  const char shown = has_mark ? decimal_mark_in(digits, !exponent.empty()) : '.';
  const char mark = shown != 0 ? shown : spelling.decimal_mark;
  if (mark == 0) return {shape_in_doubt(digits), text};
  const std::size_t point = std::min(digits.find(mark), digits.size());
  const std::string_view whole = digits.substr(0, point);
  const std::string_view fraction = digits.substr(std::min(point + 1, digits.size()));
  const char group = mark == '.' ? ',' : '.';
  const bool grouped = whole.find(group) != none;
  if (grouped && !is_grouped(whole, group)) return {0};

  std::string_view number = text;
  if (grouped || whole.empty() || mark != '.') {
    scratch.assign(sign).append(whole.empty() ? "0" : "");
    std::ranges::remove_copy(whole, std::back_inserter(scratch), group);
    if (point < digits.size()) scratch.append(".").append(fraction);
    number = scratch.append(exponent);
  }
  if (!is_json_number(number)) return {0};
  if (shown == ',' && !spelling.reads_commas) return {shape::text | shape::shows_comma, text};
  Shapes shapes = shape_of_number(number);
  if (has_mark && shown != 0) shapes |= shown == '.' ? shape::shows_point : shape::shows_comma;
  if (grouped) shapes |= shape::grouped;
  if (!fraction.empty() && exponent.empty()) shapes |= shape_of_fraction(fraction);
  if (is_shortened(digits, exponent)) shapes |= shape::shortened;
  return {shapes, number};
}

bool equals_lowered(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, [](char c, char letter) { return (c | 0x20) == letter; });
}

Meaning meaning_of_trimmed(std::string_view text, Spelling spelling, std::string& scratch) {
  if (text.empty()) return {shape::blank};
  const char first = text[0];
  if (is_digit(first) || first == '-' || first == '.' || first == ',') {
    const Meaning number = meaning_as_number(text, spelling, scratch);
    if (number.shapes != 0) return number;
  } else if (text.size() <= 5) {
    if (equals_lowered(text, "true")) return {shape::boolean, "true"};
    if (equals_lowered(text, "false")) return {shape::boolean, "false"};
    return {std::ranges::count(null_words, text) > 0 ? shape::null_word : shape::text, text};
  }
  return meaning_as_date(text, spelling.order, scratch);
}

std::string_view without_spaces(std::string_view text) {
  const auto is_plain = [](char byte) { return byte > ' ' && (byte & 0x80) == 0; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  text = trimmed(text);
  if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
  if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  return text;
}

// JSON has a spelling for numbers, so a string that holds one is text unless a stored type says
// otherwise. It has none for dates.
Meaning meaning_of_string(std::string_view text, DateOrder order, std::string& scratch) {
  const Meaning meaning = meaning_of_trimmed(text, {'.', false, order}, scratch);
  if ((meaning.shapes & (shape::nullish | shape::text | shape::grouped)) != 0)
    return {shape::text | (meaning.shapes & shape::short_year), text};
  if (meaning.shapes == shape::iso_date && meaning.text == text) return meaning;
  return {meaning.shapes | shape::respelled, meaning.text};
}

}  // namespace

Meaning meaning_of(const Cell& cell, Spelling spelling, std::string& scratch) {
  switch (cell.form) {
    case Cell::Form::text:
      return meaning_of_trimmed(without_spaces(cell.text), spelling, scratch);
    case Cell::Form::string:
      return meaning_of_string(cell.text, spelling.order, scratch);
    case Cell::Form::number:
      return {shape_of_number(cell.text) & ~Shapes{shape::inexact}, cell.text};
    case Cell::Form::boolean:
      return {shape::boolean, cell.text};
    default:
      return {shape::structure, cell.text};
  }
}

Shapes settled(Shapes shapes, Spelling spelling) {
  using namespace shape;
  const auto has = [&](Shapes any) { return (shapes & any) != 0; };
  if (has(shows_comma) && !spelling.reads_commas) shapes |= text;
  if (spelling.decimal_mark != 0) {
    const Shapes as_fraction = spelling.decimal_mark == '.' ? point_in_doubt : comma_in_doubt;
    if (has(number_in_doubt & ~as_fraction)) shapes |= integer | grouped;
    if (has(as_fraction)) {
      shapes |= (has(decimal_if_fraction) ? decimal : whole_decimal) | Shapes{no_decimals} << 3;
      if (has(padded_if_fraction)) shapes |= padded;
    }
    shapes &= ~Shapes{number_in_doubt};
  }
  if (spelling.order != DateOrder::unknown) {
    if (has(date_in_doubt)) shapes = (shapes & ~Shapes{date_in_doubt}) | ordered_date;
    if (has(spelling.order == DateOrder::day_first ? shows_month_first : shows_day_first))
      shapes |= against_order;
  }
  return has(padded) && std::popcount(shapes & widths) > 1 ? shapes | lossy : shapes;
}

Scalar scalar_for(Shapes shapes, bool is_key) {
  using namespace shape;
  const Shapes values = shapes & ~((is_key ? blank : nullish) | signs);
  const auto only = [&](Shapes allowed) { return values != 0 && (values & ~allowed) == 0; };
  if (only(integer | big_integer)) return Scalar::i64;
  if (is_key) return Scalar::string;
  if ((values & structure) != 0) return Scalar::json;
  if (only(boolean)) return Scalar::boolean;
  if (only(instant)) return Scalar::datetime;
  if (only(date) && std::has_single_bit(values) && (shapes & orders) != orders) return Scalar::date;
  return only(integer | whole_decimal | decimal) && (shapes & marks) != marks ? Scalar::f64
                                                                              : Scalar::string;
}

Shapes shapes_read_by(const ValueType& type, bool is_key) {
  using namespace shape;
  if (type.is_array() || !type.words.empty()) return 0;
  const Shapes common = (is_key ? blank : nullish) | respelled | grouped | signs;
  switch (type.scalar) {
    case Scalar::boolean:
      return common | boolean;
    case Scalar::i64:
      return common | integer | big_integer | whole_decimal | lossy;
    case Scalar::f64:
      return common | integer | whole_decimal | decimal;
    case Scalar::date:
      return common | date;
    case Scalar::datetime:
      return common | instant;
    case Scalar::string:
      return ~Shapes{structure};
    case Scalar::json:
      return ~Shapes{0};
    default:
      return 0;
  }
}

}  // namespace omnigraph::importing
