#include "lib/schema/widening.hpp"

#include <algorithm>

namespace omnigraph {
namespace {

Widening between_scalars(Scalar from, Scalar to) {
  using enum Scalar;
  if (from == to || (from == i32 && to == i64) || (from == u32 && (to == i64 || to == u64)) ||
      (from == f32 && to == f64)) {
    return Widening::as_it_is;
  }
  if (to == string && (from == date || from == datetime)) return Widening::as_it_is;
  if (to == string && from >= boolean && from <= f64) return Widening::converted;
  return to == f64 && from >= i32 && from <= u64 ? Widening::converted : Widening::none;
}

}  // namespace

Widening widening(const ValueType& from, const ValueType& to) {
  if (to.scalar == Scalar::json && from.scalar != Scalar::blob) {
    // Json spells a whole float as an integer.
    const bool floats =
        from.scalar == Scalar::f32 || from.scalar == Scalar::f64 || from.scalar == Scalar::vector;
    return floats ? Widening::converted : Widening::as_it_is;
  }
  if (from.list != to.list || from.dimensions != to.dimensions) return Widening::none;
  if (!to.words.empty() && (from.words.empty() || !std::ranges::includes(to.words, from.words))) {
    return Widening::none;
  }
  return between_scalars(from.scalar, to.scalar);
}

}  // namespace omnigraph
