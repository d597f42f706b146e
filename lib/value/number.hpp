#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "lib/schema/types.hpp"

namespace omnigraph {

[[nodiscard]] bool is_json_number(std::string_view text);

/// Appends the JSON number `text` as the numeric type `scalar` prints it; false if it does not fit.
[[nodiscard]] bool append_number(std::string& out, std::string_view text, Scalar scalar);

/// A float's canonical text as it stands in an id: no exponent, no `.0`, and no minus on zero.
[[nodiscard]] std::string float_as_id(std::string_view canonical);

/// Orders two decimal texts by value. Exact for every 64-bit integer.
[[nodiscard]] std::partial_ordering compare_numbers(std::string_view a, std::string_view b);

}  // namespace omnigraph
