#pragma once

#include "omnigraph/schema.hpp"

namespace omnigraph {

/// How every value of one type becomes a value of another. Nullability is left aside.
enum class Widening : std::uint8_t {
  none,       ///< It does not.
  as_it_is,   ///< Its stored text is right already.
  converted,  ///< Its stored text changes.
};

[[nodiscard]] Widening widening(const ValueType& from, const ValueType& to);

}  // namespace omnigraph
