#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "tests/model/schema.hpp"

namespace model {

struct Entity {
  std::string from;
  std::string to;
  std::map<Number, std::string> values;  ///< Null is absent.

  [[nodiscard]] std::string value(Number property) const {
    return values.contains(property) ? values.at(property) : "null";
  }
  bool operator==(const Entity&) const = default;
};
using MaybeEntity = std::optional<Entity>;

struct Key {
  Number type{};
  std::string id;
  auto operator<=>(const Key&) const = default;
};

/// A whole graph.
struct State {
  Schema schema;
  std::map<Key, Entity> entities;

  [[nodiscard]] MaybeEntity find(const Key& key) const;
  void set(const Key& key, const MaybeEntity& entity);
  [[nodiscard]] bool has_entities(Number type) const;

  /// The same graph under a schema that descends from its own.
  [[nodiscard]] State in(const Schema& newer) const;
  /// Whether `in` has met an integer that it could not convert.
  [[nodiscard]] bool rounds() const;
  [[nodiscard]] bool is_valid() const;
};

[[nodiscard]] std::set<Key> keys_of(const State& one, const State& other);

}  // namespace model
