#include "lib/write/new_rules.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace omnigraph {
namespace {

auto value_rules_of(const Type& type) {
  std::set<std::tuple<Slot, std::optional<std::string>, std::optional<std::string>, std::string>>
      rules;
  for (const Constraint& rule : type.constraints) {
    if (rule.rule >= Constraint::Rule::range)
      rules.insert({type.slot_of(rule.names[0]), rule.min, rule.max, rule.pattern});
  }
  return rules;
}

bool asks_more_of_values(const Type& old, const Type& now) {
  std::map<Slot, const ValueType*> earlier;
  for (const Property& property : old.properties) earlier[property.slot] = &property.type;
  return !std::ranges::includes(value_rules_of(old), value_rules_of(now)) ||
         std::ranges::any_of(now.properties, [&](const Property& property) {
           const ValueType* was = earlier[property.slot];
           if (!property.type.nullable && (was == nullptr || was->nullable)) return true;
           return was != nullptr && was->scalar != property.type.scalar &&
                  std::ranges::count(now.key, property.slot) > 0;
         });
}

}  // namespace

NewRules::NewRules(const Type& old, const Type& now)
    : values{asks_more_of_values(old, now)},
      cardinality{now.cardinality != old.cardinality && now.cardinality != Cardinality{}} {
  std::set<std::vector<Slot>> unique_before;
  for (const std::size_t index : old.unique_indexes) unique_before.insert(old.indexes[index]);
  for (const std::size_t index : now.unique_indexes) {
    const std::vector<Slot>& slots = now.indexes[index];
    const bool converted =
        std::any_of(now.retypings.begin() + std::ssize(old.retypings), now.retypings.end(),
                    [&](const Retyping& step) { return std::ranges::count(slots, step.slot) > 0; });
    if (converted || !unique_before.contains(slots)) indexes.push_back(index);
  }
}

bool NewRules::has_index(std::size_t index) const {
  return std::ranges::count(indexes, index) > 0;
}

}  // namespace omnigraph
