#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/filter/expression.hpp"
#include "lib/filter/operands.hpp"
#include "lib/schema/catalog.hpp"
#include "lib/value/fields.hpp"

/// An expression tied to one type.
namespace omnigraph {

/// Where `@id` is, as if it were a property.
inline constexpr Slot id_slot = SIZE_MAX;

/// `@id`, or an edge's end, as a String property; absent if `term` names neither. `from` and `to`
/// give way to declared properties of those names.
[[nodiscard]] std::optional<Property> implicit_member(const Type& type, const Term& term);

/// The canonical value of `operand` for a property or an implicit member of `type`. A composite id
/// is read as JSON, by the types of `catalog`. Throws Misfit.
[[nodiscard]] std::string value_for_member(const Catalog& catalog, const Type& type,
                                           const Property& member, const Operand& operand,
                                           const Operands& operands, Precision& precision);

/// One term, for one of the values that its name stands for.
struct ValueTest {
  Slot slot = 0;
  Scalar scalar = Scalar::string;
  Comparison comparison = Comparison::equal;
  std::string wanted;  ///< Canonical; empty for null.
  /// Brings a stored value to the type of `wanted`, where it was stored under another.
  std::function<std::string(std::string_view)> convert;
  Precision precision = Precision::exact;  ///< Of `wanted`, against the value as it was written.

  /// Throws Misfit if the term cannot be applied to `member`.
  [[nodiscard]] static ValueTest of(const Catalog& catalog, const Type& type,
                                    const Property& member, const Term& term,
                                    const Operands& operands);
};

/// As in SQL, a comparison with null is neither true nor false, and `not` leaves it so. The same
/// goes for a term with no tests: a name that the type lacks.
class Condition {
 public:
  struct Node {
    Expression::Form form = Expression::Form::term;
    std::vector<ValueTest> tests;  ///< A term holds if any of them does.
    std::vector<Node> parts;
  };
  using Binder = std::function<std::vector<ValueTest>(const Term&)>;

  Condition(const Expression& expression, const Binder& tests_for);

  [[nodiscard]] const Node& root() const { return root_; }
  /// It reuses its buffers, and so allocates nothing once they have grown.
  [[nodiscard]] bool holds(std::string_view id, Image image);

 private:
  /// In this order `and` is the least of its parts, and `or` the greatest.
  enum class Truth : std::uint8_t { no, unknown, yes };

  Truth truth_of(const Node& node);
  Truth truth_of(const ValueTest& test);
  std::partial_ordering order_of(std::string_view value, const ValueTest& test);

  Node root_;
  std::string_view id_;
  Fields fields_;
  std::string value_;
  std::string left_;
  std::string right_;
};

}  // namespace omnigraph
