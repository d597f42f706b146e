#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "lib/value/value.hpp"

/// Typed values straight from simdjson's on-demand parser, with no tree in between.
/// Malformed JSON throws simdjson::simdjson_error, and a value that does not fit BadInput.
namespace omnigraph {

inline constexpr std::size_t max_json_depth = 200;

/// Takes a scalar, and leaves an array or object unread.
[[nodiscard]] Token read_token(simdjson::ondemand::value value);

/// Appends the canonical text of `value`; nothing for null, whether or not that is allowed.
Precision read_value(std::string& out, simdjson::ondemand::value value, std::string_view owner,
                     const Property& property);

/// The text of `value` as it was written.
[[nodiscard]] std::string_view raw_json(simdjson::ondemand::value value);

}  // namespace omnigraph
