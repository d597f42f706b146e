#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "omnigraph/change.hpp"

namespace omnigraph {

/// The updates that took a property from one short value to another. Both are as stored.
struct Transition {
  std::string before;
  std::string after;
  std::uint64_t rows = 0;
};

struct PropertySummary {
  std::string name;  ///< Or `@from` and `@to`.
  Scalar scalar = Scalar::string;
  std::uint64_t updates = 0;
  std::vector<Transition> commonest;  ///< At most three, each of several rows.
};

struct TypeSummary {
  Kind kind = Kind::node;
  std::string id;
  std::string name;
  Counts counts;
  std::vector<PropertySummary> properties;  ///< Those with updates, in declared order.
};

/// Counts a block's changes, which come grouped by type. Its memory does not grow with them.
class Summary {
 public:
  enum class Detail : std::uint8_t { types, properties, transitions };

  explicit Summary(Detail detail) : detail_{detail} {}

  void count(const Change& change);
  /// Ends a block. The next may follow.
  [[nodiscard]] std::vector<TypeSummary> take();

 private:
  struct Counted {
    PropertySummary summary;
    /// By the two values. A count is exact, since a pair is followed from its first row or never.
    std::unordered_map<std::string, std::uint64_t> transitions;
  };

  void learn_columns(const Type& type);
  void count_transition(Counted& property, std::string_view before, std::string_view after);
  void end_type();

  Detail detail_;
  std::vector<TypeSummary> types_;
  std::vector<Counted> properties_;  ///< Of the last type.
  const Type* known_type_ = nullptr;
  std::vector<std::pair<Slot, std::size_t>> columns_;  ///< Its slots, and their `properties_`.
  std::size_t transitions_ = 0;
  Fields before_;
  Fields after_;
  std::string key_;
};

[[nodiscard]] Counts total_of(const std::vector<TypeSummary>& types);

}  // namespace omnigraph
