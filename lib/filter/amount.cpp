#include "lib/filter/amount.hpp"

#include <charconv>
#include <cmath>
#include <limits>

namespace omnigraph {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

// The largest error of rounding a result to `value`. Integer arithmetic within 64 bits has none.
long double rounding_of(long double value, bool is_whole) {
  constexpr long double first_inexact_integer = 0x1p64L;
  if (is_whole && std::abs(value) < first_inexact_integer) return 0;
  return std::abs(value) * std::numeric_limits<long double>::epsilon();
}

}  // namespace

std::optional<Amount> Amount::of(std::string_view json) {
  long double value = 0;
  if (json.empty() || std::from_chars(json.begin(), json.end(), value).ec != std::errc{})
    return std::nullopt;
  return Amount{value, rounding_of(value, json.find_first_of(".eE") == std::string_view::npos)};
}

std::optional<Amount> Amount::combined(char sign, const Amount& other) const {
  long double value = sign == '+' ? value_ + other.value_ : value_ - other.value_;
  long double error_bound = error_bound_ + other.error_bound_;
  const bool is_whole = error_bound == 0 && sign != '/';
  if (sign == '*') {
    value = value_ * other.value_;
    error_bound = error_bound_ * std::abs(other.value_) + other.error_bound_ * std::abs(value_);
  } else if (sign == '/') {
    if (std::abs(other.value_) <= other.error_bound_) return std::nullopt;
    value = value_ / other.value_;
    error_bound = (error_bound_ + other.error_bound_ * std::abs(value)) / std::abs(other.value_);
  }
  if (!std::isfinite(value)) return std::nullopt;
  return Amount{value, error_bound + rounding_of(value, is_whole)};
}

Amount Amount::absolute() const {
  return {std::abs(value_), error_bound_};
}

std::partial_ordering Amount::compare(const Amount& other) const {
  if (std::abs(value_ - other.value_) <= error_bound_ + other.error_bound_)
    return std::partial_ordering::equivalent;
  return value_ <=> other.value_;
}

}  // namespace omnigraph
