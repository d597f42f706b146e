#include "lib/value/number.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

namespace omnigraph {
namespace {

/// A number as ±0.DIGITS × 10^point, with no zero at either end of the digits.
struct Decimal {
  bool negative = false;
  std::string digits;
  std::int64_t point = 0;
};

Decimal decimal_of(std::string_view text) {
  Decimal number{.negative = text.starts_with('-')};
  if (number.negative) text.remove_prefix(1);
  const std::string_view mantissa = text.substr(0, std::min(text.find('e'), text.find('E')));
  if (mantissa.size() < text.size()) {
    std::string_view exponent = text.substr(mantissa.size() + 1);
    if (exponent.starts_with('+')) exponent.remove_prefix(1);
    std::int32_t value = exponent.starts_with('-') ? INT32_MIN : INT32_MAX;
    std::from_chars(exponent.begin(), exponent.end(), value);
    number.point = value;
  }
  const std::size_t dot = std::min(mantissa.find('.'), mantissa.size());
  number.digits = mantissa;
  number.digits.erase(dot, 1);
  const std::size_t zeros = std::min(number.digits.find_first_not_of('0'), number.digits.size());
  number.digits.erase(number.digits.find_last_not_of('0') + 1).erase(0, zeros);
  number.point += static_cast<std::int64_t>(dot) - static_cast<std::int64_t>(zeros);
  if (number.digits.empty()) number.point = 0;
  return number;
}

// Writes the magnitude without an exponent, and without a fraction if it has none.
void append_plain(std::string& out, const Decimal& number) {
  const std::string_view digits = number.digits;
  if (digits.empty()) {
    out += '0';
  } else if (number.point <= 0) {
    out.append("0.").append(static_cast<std::size_t>(-number.point), '0').append(digits);
  } else if (const auto whole = static_cast<std::size_t>(number.point); whole >= digits.size()) {
    out.append(digits).append(whole - digits.size(), '0');
  } else {
    out.append(digits.substr(0, whole)).append(".").append(digits.substr(whole));
  }
}

template <class Float>
bool append_float(std::string& out, std::string_view text) {
  Float value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc{}) {
    // Too small rounds to zero; too large is no number.
    if (decimal_of(text).point > 0) return false;
    value = text.starts_with('-') ? -Float{0} : Float{0};
  }
  std::array<char, 32> shortest{};
  const char* end =
      std::to_chars(shortest.begin(), shortest.end(), value, std::chars_format::scientific).ptr;
  Decimal number = decimal_of({shortest.data(), end});
  if (number.negative) out += '-';
  if (number.point > -5 && number.point <= 16) {
    append_plain(out, number);
    if (number.point >= std::ssize(number.digits)) out += ".0";
  } else {
    const std::int64_t exponent = std::exchange(number.point, 1) - 1;
    append_plain(out, number);
    out += fmt::format("e{:+}", exponent);
  }
  return true;
}

// The digits of a number such as 7.0 or 7e0, if it is whole and a double holds it exactly.
std::optional<std::string> whole_digits(std::string_view text) {
  const Decimal number = decimal_of(text);
  if (number.point < std::ssize(number.digits) || number.point > 16) return std::nullopt;
  if (compare_numbers(text.substr(number.negative ? 1 : 0), "9007199254740992") > 0)
    return std::nullopt;
  std::string digits = number.negative && !number.digits.empty() ? "-" : "";
  append_plain(digits, number);
  return digits;
}

template <class Integer>
bool append_integer(std::string& out, std::string_view text) {
  const auto fits = [&](std::string_view digits) {
    Integer value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end() || digits == "-0") return false;
    out += digits;
    return true;
  };
  if (fits(text)) return true;
  const auto digits = whole_digits(text);
  return digits && fits(*digits);
}

}  // namespace

bool is_json_number(std::string_view text) {
  const auto accept = [&](char one, char other) {
    const bool found = !text.empty() && (text[0] == one || text[0] == other);
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto digits = [&] {
    const std::size_t before = text.size();
    while (!text.empty() && text[0] >= '0' && text[0] <= '9') text.remove_prefix(1);
    return text.size() < before;
  };
  accept('-', '-');
  if (!accept('0', '0') && !digits()) return false;
  if (accept('.', '.') && !digits()) return false;
  if (accept('e', 'E')) {
    accept('+', '-');
    if (!digits()) return false;
  }
  return text.empty();
}

bool append_number(std::string& out, std::string_view text, Scalar scalar) {
  if (!is_json_number(text)) return false;
  switch (scalar) {
    case Scalar::i32:
      return append_integer<std::int32_t>(out, text);
    case Scalar::i64:
      return append_integer<std::int64_t>(out, text);
    case Scalar::u32:
      return append_integer<std::uint32_t>(out, text);
    case Scalar::u64:
      return append_integer<std::uint64_t>(out, text);
    case Scalar::f32:
      return append_float<float>(out, text);
    default:
      return append_float<double>(out, text);
  }
}

std::string float_as_id(std::string_view canonical) {
  const Decimal number = decimal_of(canonical);
  std::string id = number.negative && !number.digits.empty() ? "-" : "";
  append_plain(id, number);
  return id;
}

std::partial_ordering compare_numbers(std::string_view a, std::string_view b) {
  const Decimal left = decimal_of(a);
  const Decimal right = decimal_of(b);
  const auto sign = [](const Decimal& number) {
    if (number.digits.empty()) return 0;
    return number.negative ? -1 : 1;
  };
  if (sign(left) != sign(right)) return sign(left) <=> sign(right);
  const auto magnitude = std::tie(left.point, left.digits) <=> std::tie(right.point, right.digits);
  return left.negative ? 0 <=> magnitude : magnitude;
}

}  // namespace omnigraph
