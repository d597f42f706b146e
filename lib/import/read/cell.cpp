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
  if (decimal.point == 309 && !append_number(out, number, Scalar::f64)) return shape::text;
  return decimal.point >= std::ssize(decimal.digits) && append_number(out, number, Scalar::i64)
             ? shape::whole_decimal
             : shape::decimal;
}

bool is_grouped(std::string_view whole, char mark) {
  if (whole.size() % 4 == 0 || whole[0] == '0') return false;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    if ((whole.size() - at) % 4 == 0 ? whole[at] != mark : !is_digit(whole[at])) return false;
  }
  return true;
}

struct Marks {
  char decimal = '.';
  Shapes shapes = 0;
};

// Which of its marks is the decimal one, in a file where either may be.
Marks marks_in(std::string_view digits, bool has_exponent, char known) {
  const std::size_t last = digits.find_last_of(".,");
  if (last == none) return {};
  const char mark = digits[last];
  const char other = mark == '.' ? ',' : '.';
  const auto shown = [](char decimal) {
    return Marks{decimal, decimal == '.' ? shape::shows_point : shape::shows_comma};
  };
  if (digits.find(other) != none) return shown(mark);
  if (digits.find(mark) != last) return shown(other);
  if (digits.size() - last != 4 || has_exponent) return shown(mark);
  if (!is_grouped(digits, mark))
    return {mark, mark == '.' ? shape::hints_point : shape::hints_comma};
  return known == '.' || known == ',' ? Marks{known, 0} : Marks{mark, shape::unsettled_number};
}

// Excel saves a number of twelve digits or more with only six of them.
bool is_shortened(std::string_view digits, std::string_view exponent) {
  return exponent.starts_with("E+") && digits.size() <= 7 && parse_count(exponent.substr(2)) >= 11;
}

// Absent shapes mean that it is no number.
Meaning meaning_as_number(std::string_view text, char separator, char known_mark,
                          std::string& scratch) {
  const std::string_view sign = text.substr(0, text[0] == '-' ? 1 : 0);
  const std::string_view magnitude = text.substr(sign.size());
  std::size_t size = leading_digits(magnitude);
  if (size == magnitude.size() && size > 0)
    return {size > 1 && magnitude[0] == '0' ? shape::text : shape_of_whole(text, size), text};
  while (size < magnitude.size() &&
         (is_digit(magnitude[size]) || magnitude[size] == '.' || magnitude[size] == ',')) {
    ++size;
  }
  const std::string_view digits = magnitude.substr(0, size);
  const std::string_view exponent = magnitude.substr(size);
  if (digits.empty() || (!exponent.empty() && exponent[0] != 'e' && exponent[0] != 'E')) return {0};

  const bool may_be_comma = known_mark == ',' || known_mark == either_decimal_mark;
  const bool either_mark = separator == ';' || (may_be_comma && separator != 0);
  // In a file of commas, 1.500 more likely comes from a program that writes decimal points.
  if (separator == ',' && digits.find(',') == none) known_mark = 0;
  const Marks marks = either_mark ? marks_in(digits, !exponent.empty(), known_mark) : Marks{};
  const std::size_t point = std::min(digits.find(marks.decimal), digits.size());
  // Product codes look like 3E10.
  if (point == digits.size() && !exponent.empty() && exponent.find_first_of("+-") == none)
    return {0};
  const std::string_view whole = digits.substr(0, point);
  const char group = marks.decimal == '.' ? ',' : '.';
  const bool grouped = whole.find(group) != none;
  if (grouped && !((either_mark || separator == ',') && is_grouped(whole, group))) return {0};

  std::string_view number = text;
  if (grouped || whole.empty() || marks.decimal != '.') {
    scratch.assign(sign).append(whole.empty() ? "0" : "");
    std::ranges::remove_copy(whole, std::back_inserter(scratch), group);
    if (point < digits.size()) scratch.append(".").append(digits.substr(point + 1));
    number = scratch.append(exponent);
  }
  if (!is_json_number(number)) return {0};
  if (marks.shapes == shape::unsettled_number) return {marks.shapes, text};
  Shapes shapes = shape_of_number(number) | marks.shapes;
  if (grouped) shapes |= shape::respelled;
  if (grouped && !either_mark && digits.size() <= 7 && point == digits.size())
    shapes |= shape::lone_comma;
  if (is_shortened(digits, exponent)) shapes |= shape::shortened;
  return {shapes, number};
}

bool equals_lowered(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, [](char c, char letter) { return (c | 0x20) == letter; });
}

Meaning meaning_of_trimmed(std::string_view text, char separator, Spelling spelling,
                           std::string& scratch) {
  if (text.empty()) return {shape::blank};
  const char first = text[0];
  if (is_digit(first) || first == '-' || first == '.' || first == ',') {
    const Meaning number = meaning_as_number(text, separator, spelling.decimal_mark, scratch);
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

bool only(Shapes shapes, Shapes allowed) {
  return (shapes & ~allowed) == 0;
}

}  // namespace

Meaning meaning_of(const Cell& cell, char separator, Spelling spelling, std::string& scratch) {
  switch (cell.form) {
    case Cell::Form::text:
      return meaning_of_trimmed(without_spaces(cell.text), separator, spelling, scratch);
    case Cell::Form::string: {
      const Meaning meaning = meaning_of_trimmed(cell.text, 0, spelling, scratch);
      if ((meaning.shapes & (shape::nullish | shape::text)) != 0) return {shape::text, cell.text};
      return {meaning.shapes | shape::respelled, meaning.text};
    }
    case Cell::Form::number:
      return {shape_of_number(cell.text), cell.text};
    case Cell::Form::boolean:
      return {shape::boolean, cell.text};
    default:
      return {shape::structure, cell.text};
  }
}

Scalar scalar_for(Shapes shapes, Spelling spelling, bool is_key) {
  using namespace shape;
  const Shapes values = shapes & ~((is_key ? blank : nullish) | signs);
  if (values != 0 && only(values, integer | big_integer)) return Scalar::i64;
  if (values == 0 || is_key) return Scalar::string;
  if ((values & structure) != 0) return Scalar::json;
  if (values == boolean) return Scalar::boolean;
  if (values == instant) return Scalar::datetime;
  if (only(values, date) && std::has_single_bit(values) && (shapes & orders) != orders)
    return Scalar::date;
  const bool one_mark =
      (shapes & (shows_point | hints_point)) == 0 || (shapes & (shows_comma | hints_comma)) == 0;
  const bool mark_is_clear = (shapes & (marks | hints)) == 0 ||
                             (one_mark && ((shapes & marks) != 0 || spelling.decimal_mark != 0));
  return only(values, integer | whole_decimal | decimal) && mark_is_clear ? Scalar::f64
                                                                          : Scalar::string;
}

Shapes shapes_read_by(const ValueType& type, bool is_key) {
  using namespace shape;
  if (type.is_array() || !type.words.empty()) return 0;
  const Shapes common = (is_key ? blank : nullish) | respelled | signs;
  switch (type.scalar) {
    case Scalar::boolean:
      return common | boolean;
    case Scalar::i64:
      return common | integer | big_integer | whole_decimal;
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
