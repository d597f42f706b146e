#include "lib/text/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "lib/text/strings.hpp"

namespace omnigraph {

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

bool is_json_number(std::string_view text) {
  const auto accept = [&](char one, char other) {
    const bool found = !text.empty() && (text[0] == one || text[0] == other);
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto digits = [&] {
    const std::size_t before = text.size();
    while (!text.empty() && is_digit(text[0])) text.remove_prefix(1);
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

double double_of(std::string_view number) {
  double value = 0;
  std::from_chars(number.begin(), number.end(), value);
  return value;
}

}  // namespace omnigraph
