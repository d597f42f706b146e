#include "lib/filter/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "lib/text/decimal.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/ids.hpp"

namespace omnigraph {
namespace {

Condition::Node bound_node(const Expression& expression, const Condition::Binder& tests_for) {
  Condition::Node node{.form = expression.form};
  if (expression.form == Expression::Form::term) node.tests = tests_for(expression.term);
  node.parts.reserve(expression.parts.size());
  for (const Expression& part : expression.parts) node.parts.push_back(bound_node(part, tests_for));
  return node;
}

bool satisfies(std::partial_ordering order, Comparison comparison) {
  switch (comparison) {
    case Comparison::unequal:
      return order != 0;
    case Comparison::at_most:
      return order <= 0;
    case Comparison::at_least:
      return order >= 0;
    case Comparison::less:
      return order < 0;
    case Comparison::greater:
      return order > 0;
    default:
      return order == 0;
  }
}

// Canonical integers have no leading zero, so the longer is the larger.
std::strong_ordering order_of_integers(std::string_view a, std::string_view b) {
  const bool negative = a.starts_with('-');
  if (negative != b.starts_with('-')) return b.starts_with('-') <=> negative;
  const auto magnitude = std::pair{a.size(), a} <=> std::pair{b.size(), b};
  return negative ? 0 <=> magnitude : magnitude;
}

double double_of(std::string_view text) {
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

std::optional<Property> implicit_member(const Type& type, const Term& term) {
  const std::string& name = term.name;
  if (term.quoted) return std::nullopt;
  if (name == "@id") return Property{.name = name, .slot = id_slot};
  if (type.kind != Kind::edge || (!name.starts_with('@') && type.find_property(name) != nullptr))
    return std::nullopt;
  if (name == "from" || name == "@src") return Property{.name = name, .slot = from_slot};
  if (name == "to" || name == "@dst") return Property{.name = name, .slot = to_slot};
  return std::nullopt;
}

std::string value_for_member(const Catalog& catalog, const Type& type, const Property& member,
                             const Operand& operand, const Operands& operands,
                             Precision& precision) try {
  const bool an_end = type.kind == Kind::edge && member.slot <= to_slot;
  if (!an_end && member.slot != id_slot)
    return operands.value_of(operand, type.name, member, precision);
  const Type* owner =
      an_end ? catalog.find(member.slot == from_slot ? type.from_type : type.to_type) : &type;
  // `@id` goes to every type, so a list must do for those with a plain id too.
  const bool spelled_out =
      operand.syntax == Operand::Syntax::integer || operand.syntax == Operand::Syntax::list;
  const std::string id = spelled_out ? json_string(operand.text)
                                     : operands.value_of(operand, type.name, member, precision);
  return owner == nullptr || id.empty() ? id : json_string(canonical_id(*owner, unquote(id)));
} catch (const BadInput& fault) {
  throw Misfit{operand.offset, fault.what()};
}

ValueTest ValueTest::of(const Catalog& catalog, const Type& type, const Property& member,
                        const Term& term, const Operands& operands) {
  ValueTest test{member.slot, member.type.scalar, term.comparison, {}, {}};
  if (term.comparison == Comparison::is_null) return test;
  if (member.type.is_array() || member.type.scalar == Scalar::blob) {
    throw Misfit{term.offset, fmt::format("where cannot compare {}.{}, which is {}", type.name,
                                          member.name, member.type.text())};
  }
  // The operand is rounded as the stored values were, which is how the two can be equal.
  test.wanted = value_for_member(catalog, type, member, term.value, operands, test.precision);
  return test;
}

Condition::Condition(const Expression& expression, const Binder& tests_for)
    : root_{bound_node(expression, tests_for)} {}

bool Condition::holds(std::string_view id, Image image) {
  id_ = id;
  fields_.split(image);
  return truth_of(root_) == Truth::yes;
}

Condition::Truth Condition::truth_of(const Node& node) {
  Truth truth = node.form == Expression::Form::all_of ? Truth::yes : Truth::no;
  switch (node.form) {
    case Expression::Form::term:
      for (const ValueTest& test : node.tests) truth = std::max(truth, truth_of(test));
      return node.tests.empty() ? Truth::unknown : truth;
    case Expression::Form::negation:
      return static_cast<Truth>(2 - static_cast<int>(truth_of(node.parts[0])));
    case Expression::Form::all_of:
      for (auto part = node.parts.begin(); part != node.parts.end() && truth != Truth::no; ++part)
        truth = std::min(truth, truth_of(*part));
      return truth;
    default:
      for (auto part = node.parts.begin(); part != node.parts.end() && truth != Truth::yes; ++part)
        truth = std::max(truth, truth_of(*part));
      return truth;
  }
}

Condition::Truth Condition::truth_of(const ValueTest& test) {
  std::string_view value = fields_[test.slot];
  if (test.slot == id_slot) {
    value_.clear();
    append_json_string(value_, id_);
    value = value_;
  }
  if (test.comparison == Comparison::is_null) return value.empty() ? Truth::yes : Truth::no;
  if (value.empty() || test.wanted.empty()) return Truth::unknown;
  if (test.convert) value = value_ = test.convert(value);
  return satisfies(order_of(value, test), test.comparison) ? Truth::yes : Truth::no;
}

std::partial_ordering Condition::order_of(std::string_view value, const ValueTest& test) {
  const std::string_view wanted = test.wanted;
  const Scalar scalar = test.scalar;
  if (value == wanted) return std::partial_ordering::equivalent;
  // Zero has two spellings as a float. Any other values that are equal are the same bytes.
  if (scalar == Scalar::f32 || scalar == Scalar::f64) return double_of(value) <=> double_of(wanted);
  if (test.comparison == Comparison::equal || test.comparison == Comparison::unequal)
    return std::partial_ordering::unordered;
  if (scalar >= Scalar::i32 && scalar <= Scalar::u64) return order_of_integers(value, wanted);
  if (scalar == Scalar::boolean) return value <=> wanted;
  // Before the closing `Z"` every field has one width, and a whole second only lacks its fraction.
  if (scalar == Scalar::datetime)
    return value.substr(0, value.size() - 2) <=> wanted.substr(0, wanted.size() - 2);
  if (value.starts_with('"') && wanted.starts_with('"'))
    return unquote(value, left_) <=> unquote(wanted, right_);
  if (is_json_number(value) && is_json_number(wanted)) return compare_numbers(value, wanted);
  return std::partial_ordering::unordered;
}

}  // namespace omnigraph
