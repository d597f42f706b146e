#include "lib/value/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "lib/text/decimal.hpp"

namespace omnigraph {
namespace {

// A plain decimal this short is the shortest spelling of its float, once its last zeros are gone.
template <class Float>
bool append_short_decimal(std::string& out, std::string_view text) {
  const std::string_view magnitude = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t point = magnitude.find('.');
  const bool whole = point == std::string_view::npos;
  if (magnitude.size() - (whole ? 0 : 1) > std::numeric_limits<Float>::digits10 ||
      magnitude.starts_with("0.00000") ||
      std::ranges::any_of(magnitude, [](char c) { return c > '9'; })) {
    return false;
  }
  while (!whole && text.ends_with('0') && !text.ends_with(".0")) text.remove_suffix(1);
  out += text;
  if (whole) out += ".0";
  return true;
}

template <class Float>
bool is_printing_of_its_float(std::string_view text) {
  Float value = 0;
  std::from_chars(text.begin(), text.end(), value);
  const int decimals =
      static_cast<int>(std::min<std::size_t>(decimal_of(text).digits.size(), 800)) - 1;
  return compare_numbers(fmt::format("{:.{}e}", static_cast<double>(value), decimals), text) == 0;
}

template <class Float>
bool append_float(std::string& out, std::string_view text) {
  if (append_short_decimal<Float>(out, text)) return true;
  Float value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc{}) {
    // Too small rounds to zero; too large is no number.
    if (decimal_of(text).point > 0) return false;
    value = text.starts_with('-') ? -Float{0} : Float{0};
  }
  std::array<char, 32> shortest{};
  const char* end =
      std::to_chars(shortest.begin(), shortest.end(), value, std::chars_format::scientific).ptr;
  append_fraction(out, decimal_of({shortest.data(), end}));
  return true;
}

// The digits of a number such as 7.0 or 7e0, if it is whole and a double holds it exactly.
std::optional<std::string> whole_digits(std::string_view text) {
  const Decimal number = decimal_of(text);
  if (number.point < std::ssize(number.digits) || number.point > 16) return std::nullopt;
  if (compare_numbers(text.substr(number.negative ? 1 : 0), "9007199254740992") > 0)
    return std::nullopt;
  return float_as_id(text);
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

void append_fraction(std::string& out, Decimal number) {
  if (number.negative) out += '-';
  if (number.point > -5 && number.point <= 16) {
    append_plain(out, number);
    if (number.point >= std::ssize(number.digits)) out += ".0";
  } else {
    const std::int64_t exponent = std::exchange(number.point, 1) - 1;
    append_plain(out, number);
    out += fmt::format("e{:+}", exponent);
  }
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

bool lost_digits(std::string_view written, std::string_view stored, Scalar scalar) {
  if (stored.starts_with(written) || compare_numbers(written, stored) == 0) return false;
  return !(scalar == Scalar::f64 ? is_printing_of_its_float<double>(written)
                                 : is_printing_of_its_float<float>(written));
}

std::string float_as_id(std::string_view canonical) {
  const Decimal number = decimal_of(canonical);
  std::string id = number.negative && !number.digits.empty() ? "-" : "";
  append_plain(id, number);
  return id;
}

}  // namespace omnigraph
