#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/model/values.hpp"

namespace model {

/// Tells types and properties apart through every rename. None is used twice.
enum class Number : int {};

struct Property {
  std::string name;
  ValueType type;
  bool unique = false;
  bool bounded = false;  ///< A number is not negative, and a string has no `b`.
  bool described = false;
  std::vector<ValueType> earlier_types;  ///< Oldest first. Each widens to the next.
  /// Its number before it took a type that is no widening.
  std::optional<Number> successor_of;

  bool operator==(const Property&) const = default;
};

struct Ends {
  Number from{};
  Number to{};
  bool operator==(const Ends&) const = default;
};

/// A node type has the key `k`. An edge type is keyed by its ends, or not at all.
struct Type {
  std::vector<std::string> names;  ///< The last is the present one.
  std::optional<Ends> ends;
  bool keyed = true;
  bool evolving = false;
  std::size_t most_edges = 0;  ///< Out of one node; 0 for any number.
  std::map<Number, Property> properties;

  [[nodiscard]] const std::string& name() const { return names.back(); }
  bool operator==(const Type&) const = default;
};

using Schema = std::map<Number, Type>;

[[nodiscard]] std::string in_quotes(const std::string& name);

/// The text that takes a store from `previous` to `schema`.
[[nodiscard]] std::string source_of(const Schema& schema, const Schema& previous);

/// Whether a reader who holds entities of `old` would have to change their shape.
[[nodiscard]] bool reshaped(const Type& old, const Type& now);

}  // namespace model
