#include "tests/model/schema_edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace model {
namespace {

// Few, so that a name passes from one property to another.
constexpr std::array property_names{"a",   "b",     "c",     "z",          "GICS Sector", "Nº",
                                    "x.y", "to be", "order", R"(say "a")", "1st",         "it's"};

// A name that the old schema has would mean that old property.
std::string free_name(World& world, const Type& old, const Type& now) {
  for (std::string name = world.pick(property_names);; name += '_') {
    const auto has_it = [&](const auto& entry) { return entry.second.name == name; };
    if (std::ranges::none_of(old.properties, has_it) &&
        std::ranges::none_of(now.properties, has_it))
      return name;
  }
}

std::string fresh_type_name(World& world) {
  const char* initial = world.one_in(2) ? "A" : "Z";
  return fmt::format("{}{}", initial, ++world.numbers_used);
}

void drop_unsuited_constraints(const Type& owner, Property& property) {
  const ValueType& type = property.type;
  property.unique &= !type.list && type.scalar != Scalar::json;
  property.bounded &= !owner.ends && !type.list &&
                      (type.is_integer() || type.is_float() || type.scalar == Scalar::string);
}

void add_random_property(World& world, const Type& old, Type& type, bool required) {
  Property property{free_name(world, old, type), random_type(world), world.one_in(6),
                    world.one_in(6)};
  property.type.nullable = !required;
  drop_unsuited_constraints(type, property);
  type.properties[world.fresh_number()] = property;
}

void drop_type(Schema& schema, Number number) {
  std::erase_if(schema, [&](const auto& entry) {
    const auto& ends = entry.second.ends;
    return entry.first == number || (ends && (ends->from == number || ends->to == number));
  });
}

void retype(World& world, ValueType& type, bool widening) {
  const ValueType old = type;
  // The one conversion that can fail would be rare by chance alone.
  if (widening && old.is_integer() && world.one_in(2)) {
    type.scalar = Scalar::f64;
    return;
  }
  for (int tries = 0; tries < 40; ++tries) {
    ValueType next = random_type(world);
    next.nullable = old.nullable;
    // Json is the end of every line of conversions, so it comes late.
    if (next == old || widens(old, next) != widening ||
        (next.scalar == Scalar::json && !world.one_in(2)))
      continue;
    type = next;
    return;
  }
}

// Conversions compose, and chance alone would seldom put two on one property.
void widen_again(World& world, Schema& schema) {
  for (auto& [number, type] : schema) {
    for (auto& [own, property] : type.properties) {
      if (property.earlier_types.empty() || !respells(property.earlier_types.back(), property.type))
        continue;
      retype(world, property.type, true);
      drop_unsuited_constraints(type, property);
    }
  }
}

void edit_property(World& world, const Type& old, Type& type) {
  const Number number = world.pick(type.properties).first;
  Property& property = type.properties.at(number);
  const std::size_t roll = world.below(22);
  if (roll < 3) {
    type.properties.erase(number);
    return;
  }
  if (roll < 6) {
    property.name = free_name(world, old, type);
  } else if (roll < 9 && property.type.words > 0) {
    ++property.type.words;
  } else if (roll < 15) {
    retype(world, property.type, roll < 13);
  } else if (roll < 17) {
    property.type.nullable = !property.type.nullable;
  } else {
    bool& flag = roll < 19 ? property.unique : roll < 21 ? property.bounded : property.described;
    flag = !flag;
  }
  drop_unsuited_constraints(type, property);
}

}  // namespace

void add_random_type(World& world, Schema& schema, bool edge) {
  Type type{.names = {fresh_type_name(world)}, .evolving = world.one_in(2)};
  if (edge) {
    Schema nodes = schema;
    std::erase_if(nodes, [](const auto& entry) { return entry.second.ends.has_value(); });
    type.ends = {world.pick(nodes).first, world.pick(nodes).first};
    type.keyed = world.one_in(2);
    type.most_edges = world.one_in(2) ? 2 : 0;
  }
  for (std::size_t left = 2 + world.below(3); left > 0; --left)
    add_random_property(world, type, type, world.one_in(6));
  schema[world.fresh_number()] = type;
}

void edit_schema(World& world, const Schema& stored, Schema& draft) {
  const Number number = world.pick(draft).first;
  Type& type = draft.at(number);
  const Type& old = stored.contains(number) ? stored.at(number) : type;
  const std::size_t roll = world.below(42);
  if (roll < 2) {
    add_random_type(world, draft, world.one_in(2));
  } else if (roll < 4 && draft.size() > 3) {
    Schema rest = draft;
    drop_type(rest, number);
    if (rest.size() > 1) draft = rest;
  } else if (roll < 6) {
    // Only a name that was stored is remembered.
    if (!stored.contains(number) || type.names != old.names) type.names.pop_back();
    type.names.push_back(fresh_type_name(world));
  } else if (roll < 8) {
    type.evolving = !type.evolving;
  } else if (roll < 10 && type.ends) {
    type.most_edges = world.below(4);
  } else if (roll < 14 || type.properties.empty()) {
    add_random_property(world, old, type, world.one_in(15));
  } else if (roll < 19) {
    widen_again(world, draft);
  } else {
    edit_property(world, old, type);
  }
}

}  // namespace model
