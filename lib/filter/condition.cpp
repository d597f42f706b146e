#include "lib/filter/condition.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "lib/text/decimal.hpp"
#include "lib/text/json_text.hpp"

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

}  // namespace

Condition::Condition(const Expression& expression, const Binder& tests_for)
    : root_{bound_node(expression, tests_for)} {}

bool Condition::holds(std::string_view id, Image image) {
  return holds({nullptr, Op::insert, id, {}, image});
}

bool Condition::holds(const Change& change) {
  id_ = change.id;
  op_ = change.op;
  before_.split(change.before);
  after_.split(change.after);
  const auto holds_on = [&](ImageSide side) {
    plain_side_ = side;
    return truth_of(root_) == Truth::yes;
  };
  return (op_ != Op::remove && holds_on(ImageSide::after)) ||
         (op_ != Op::insert && holds_on(ImageSide::before));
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
  if (test.by_arithmetic) return truth_by_arithmetic(test);
  const std::string_view value = text_of(test.left, value_);
  if (test.comparison == Comparison::is_null) return value.empty() ? Truth::yes : Truth::no;
  if (value.empty()) return Truth::unknown;
  if (test.pattern) {
    if (!value.starts_with('"')) return Truth::unknown;
    return RE2::PartialMatch(unquote(value, left_), *test.pattern) ? Truth::yes : Truth::no;
  }
  Truth truth = Truth::no;
  for (auto other = test.right.begin(); other != test.right.end() && truth != Truth::yes; ++other)
    truth = std::max(truth, truth_of(value, test, text_of(*other, wanted_)));
  return truth;
}

Condition::Truth Condition::truth_of(std::string_view value, const ValueTest& test,
                                     std::string_view wanted) {
  if (wanted.empty()) return Truth::unknown;
  bool holds = false;
  if (test.comparison != Comparison::contains) {
    holds = satisfies(order_of(value, test, wanted), test.comparison);
  } else if (value.starts_with('"')) {
    holds = wanted.starts_with('"') &&
            unquote(value, left_).find(unquote(wanted, right_)) != std::string_view::npos;
  } else {
    holds = any_member(value,
                       [&](auto key, auto item) { return (key.empty() ? item : key) == wanted; });
  }
  return holds ? Truth::yes : Truth::no;
}

Condition::Truth Condition::truth_by_arithmetic(const ValueTest& test) {
  const std::optional<Amount> value = amount_of(test.left);
  if (test.comparison == Comparison::is_null) return value ? Truth::no : Truth::yes;
  if (!value) return Truth::unknown;
  Truth truth = Truth::no;
  for (const BoundFormula& other : test.right) {
    const std::optional<Amount> wanted = amount_of(other);
    if (wanted && satisfies(value->compare(*wanted), test.comparison)) return Truth::yes;
    if (!wanted) truth = Truth::unknown;
  }
  return truth;
}

std::string_view Condition::text_of(const BoundFormula& value, std::string& scratch) const {
  if (!value.referent) return value.constant;
  const auto& [name, property, convert] = *value.referent;
  const bool before =
      (name.side == ImageSide::either ? plain_side_ : name.side) == ImageSide::before;
  if (op_ == (before ? Op::insert : Op::remove)) return {};
  if (property.slot == id_slot) {
    scratch.clear();
    append_json_string(scratch, id_);
    return scratch;
  }
  std::string_view text = (before ? before_ : after_)[property.slot];
  if (convert && !text.empty()) text = scratch = convert(text);
  return name.path.empty() ? text : value_at(text, name.path);
}

std::optional<Amount> Condition::amount_of(const BoundFormula& value) {
  if (value.parts.empty()) return Amount::of(text_of(value, value_));
  std::optional<Amount> result = amount_of(value.parts[0]);
  if (result && value.form == Formula::Form::absolute) return result->absolute();
  for (std::size_t at = 1; result && at < value.parts.size(); ++at) {
    const std::optional<Amount> next = amount_of(value.parts[at]);
    result = next ? result->combined(value.operators[at - 1], *next) : std::nullopt;
  }
  return result;
}

std::partial_ordering Condition::order_of(std::string_view value, const ValueTest& test,
                                          std::string_view wanted) {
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
