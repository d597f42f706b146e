#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/filter/amount.hpp"
#include "lib/filter/value_test.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph {

/// An expression tied to one type.
///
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
  /// For an entity by itself, which has only `new` values.
  [[nodiscard]] bool holds(std::string_view id, Image image);
  /// Whether it holds with the plain names reading either image of `change`.
  [[nodiscard]] bool holds(const Change& change);

 private:
  /// In this order `and` is the least of its parts, and `or` the greatest.
  enum class Truth : std::uint8_t { no, unknown, yes };

  Truth truth_of(const Node& node);
  Truth truth_of(const ValueTest& test);
  Truth truth_of(std::string_view value, const ValueTest& test, std::string_view wanted);
  Truth truth_by_arithmetic(const ValueTest& test);
  std::partial_ordering order_of(std::string_view value, const ValueTest& test,
                                 std::string_view wanted);
  /// Canonical JSON, or empty for null. It may view `scratch`.
  std::string_view text_of(const BoundFormula& value, std::string& scratch) const;
  std::optional<Amount> amount_of(const BoundFormula& value);

  Node root_;
  std::string_view id_;
  Op op_ = Op::insert;
  ImageSide plain_side_ = ImageSide::after;  ///< What a name without `old.` or `new.` reads.
  Fields before_;
  Fields after_;
  // Buffers, so that nothing is allocated once they have grown.
  std::string value_;
  std::string wanted_;
  std::string left_;
  std::string right_;
};

}  // namespace omnigraph
