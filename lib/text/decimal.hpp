#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

/// Numbers as text, before a type gives them a width.
namespace omnigraph {

/// A number as ±0.DIGITS × 10^point, with no zero at either end of the digits.
struct Decimal {
  bool negative = false;
  std::string digits;
  std::int64_t point = 0;
};

[[nodiscard]] Decimal decimal_of(std::string_view text);

/// Appends the magnitude without an exponent, and without a fraction if it has none.
void append_plain(std::string& out, const Decimal& number);

[[nodiscard]] bool is_json_number(std::string_view text);

/// Orders two decimal texts by value. Exact for every 64-bit integer.
[[nodiscard]] std::partial_ordering compare_numbers(std::string_view a, std::string_view b);

/// The double that is nearest to a number; 0 if there is none.
[[nodiscard]] double double_of(std::string_view number);

}  // namespace omnigraph
