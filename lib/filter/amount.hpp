#pragma once

#include <compare>
#include <optional>
#include <string_view>

namespace omnigraph {

/// A number in the arithmetic of an expression. It holds every 64-bit integer exactly. It also
/// knows how far binary rounding may have taken it from the decimal result, and numbers that are
/// no further apart than that are equal: so 0.1 + 0.2 is 0.3, as whoever wrote it expects.
class Amount {
 public:
  /// Absent unless `json` is a number.
  [[nodiscard]] static std::optional<Amount> of(std::string_view json);

  /// `sign` is one of `+-*/`. Absent for a division by zero, and for an overflow.
  [[nodiscard]] std::optional<Amount> combined(char sign, const Amount& other) const;
  [[nodiscard]] Amount absolute() const;
  [[nodiscard]] std::partial_ordering compare(const Amount& other) const;

 private:
  Amount(long double value, long double error_bound) : value_{value}, error_bound_{error_bound} {}

  long double value_;
  long double error_bound_;
};

}  // namespace omnigraph
