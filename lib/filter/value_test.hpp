#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/filter/expression.hpp"
#include "lib/filter/operands.hpp"
#include "omnigraph/schema.hpp"

namespace re2 {
class RE2;
}

/// One term of an expression, tied to one type and checked against it.
namespace omnigraph {

/// Where `@id` is, as if it were a property.
inline constexpr Slot id_slot = SIZE_MAX;

/// `@id`, or an edge's end, as a String property; absent if `name` is neither. `from` and `to`
/// give way to declared properties of those names.
[[nodiscard]] std::optional<Property> implicit_member(const Type& type, const Name& name);

/// The meaning that a reference has in `type`: the first whose name is an implicit member, or one
/// that `is_known`. Null if there is none.
[[nodiscard]] const Name* meaning_in(const Type& type, const Formula& reference,
                                     const std::function<bool(const Name&)>& is_known);

/// The canonical value of `operand` for a property or an implicit member of `type`. A composite id
/// is read as JSON, by the types of `catalog`. Throws Misfit.
[[nodiscard]] std::string value_for_member(const Catalog& catalog, const Type& type,
                                           const Property& member, const Operand& operand,
                                           const Operands& operands, Precision& precision);

/// What a reference reads.
struct Referent {
  Name name;
  Property property;
  /// Brings a stored value to the type of `property`, where it was stored under another.
  std::function<std::string(std::string_view)> convert;
};

struct BoundFormula {
  Formula::Form form = Formula::Form::constant;
  ValueType type;        ///< Of its value. Arithmetic counts as F64.
  std::string constant;  ///< Canonical; empty for null.
  std::shared_ptr<const Referent> referent;
  std::string operators;
  std::vector<BoundFormula> parts;
};

struct ValueTest {
  /// A constant that has more digits than the property that it is compared with.
  struct RoundedConstant {
    std::string property;  ///< As `Type.property`.
    std::string nearest;
    std::size_t offset = 0;
  };

  BoundFormula left;
  Comparison comparison = Comparison::equal;
  std::vector<BoundFormula> right;  ///< The test holds if it does with any of them.
  bool by_arithmetic = false;       ///< Both sides are computed as numbers.
  Scalar scalar = Scalar::string;   ///< Otherwise, how their canonical texts are ordered.
  std::shared_ptr<const re2::RE2> pattern;
  std::vector<RoundedConstant> rounded;

  /// `referents` go with `term.references()`. Throws Misfit if the term does not fit them.
  [[nodiscard]] static ValueTest of(const Catalog& catalog, const Type& type, const Term& term,
                                    const std::vector<Referent>& referents,
                                    const Operands& operands);

  /// The slot of the one whole value that it compares with constants; absent for any other test.
  [[nodiscard]] std::optional<Slot> plain_slot() const;
};

}  // namespace omnigraph
