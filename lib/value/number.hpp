#pragma once

#include <string>
#include <string_view>

#include "lib/text/decimal.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

/// Appends the JSON number `text` as the numeric type `scalar` prints it; false if it does not fit.
[[nodiscard]] bool append_number(std::string& out, std::string_view text, Scalar scalar);

/// Appends all the digits of `number` in the layout of a float: `7.0`, `0.25` or `1.5e-7`.
void append_fraction(std::string& out, Decimal number);

/// Whether the float `stored` lost digits of `written`. It did not if `written` is only a longer
/// printing of the same float, as 0.10000000000000001 is of 0.1.
[[nodiscard]] bool lost_digits(std::string_view written, std::string_view stored, Scalar scalar);

/// A float's canonical text as it stands in an id: no exponent, no `.0`, and no minus on zero.
[[nodiscard]] std::string float_as_id(std::string_view canonical);

}  // namespace omnigraph
