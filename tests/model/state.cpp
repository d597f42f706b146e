#include "tests/model/state.hpp"

#include <algorithm>

namespace model {
namespace {

std::string value_in(const Property& now, const Property& old, std::string value) {
  std::vector<ValueType> types = now.earlier_types;
  types.push_back(now.type);
  for (std::size_t age = old.earlier_types.size(); age + 1 < types.size(); ++age)
    value = converted(value, types[age], types[age + 1]);
  return value;
}

bool within_bounds(const Property& property, const std::string& value) {
  return property.type.scalar == Scalar::string ? value.find('b') == std::string::npos
                                                : !value.starts_with('-');
}

}  // namespace

MaybeEntity State::find(const Key& key) const {
  const auto found = entities.find(key);
  return found == entities.end() ? std::nullopt : MaybeEntity{found->second};
}

void State::set(const Key& key, const MaybeEntity& entity) {
  entities.erase(key);
  if (entity) entities[key] = *entity;
}

bool State::has_entities(Number type) const {
  return std::ranges::any_of(entities, [&](const auto& entry) { return entry.first.type == type; });
}

State State::in(const Schema& newer) const {
  State result{newer, {}};
  for (const auto& [key, entity] : entities) {
    if (!newer.contains(key.type)) continue;
    Entity& kept = result.entities[key] = {entity.from, entity.to, {}};
    for (const auto& [number, property] : newer.at(key.type).properties) {
      if (!entity.values.contains(number)) continue;
      kept.values[number] =
          value_in(property, schema.at(key.type).properties.at(number), entity.value(number));
    }
  }
  return result;
}

bool State::rounds() const {
  return std::ranges::any_of(entities, [](const auto& entry) {
    return std::ranges::any_of(entry.second.values, [](const auto& value) {
      return value.second.find(rounded) != std::string::npos;
    });
  });
}

bool State::is_valid() const {
  std::set<std::pair<Number, std::string>> held;
  std::map<Key, std::size_t> leaving;
  for (const auto& [key, entity] : entities) {
    const Type& type = schema.at(key.type);
    for (const auto& [number, property] : type.properties) {
      const std::string value = entity.value(number);
      const bool fits = value == "null"
                            ? property.type.nullable
                            : (!property.bounded || within_bounds(property, value)) &&
                                  (!property.unique || held.emplace(number, value).second);
      if (!fits) return false;
    }
    if (!type.ends) continue;
    if (!entities.contains({type.ends->from, entity.from}) ||
        !entities.contains({type.ends->to, entity.to}) ||
        (type.most_edges > 0 && ++leaving[{key.type, entity.from}] > type.most_edges)) {
      return false;
    }
  }
  return true;
}

std::set<Key> keys_of(const State& one, const State& other) {
  std::set<Key> keys;
  for (const State* state : {&one, &other}) {
    for (const auto& [key, entity] : state->entities) keys.insert(key);
  }
  return keys;
}

}  // namespace model
