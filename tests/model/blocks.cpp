#include "tests/model/blocks.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "tests/model/reader.hpp"

namespace model {
namespace {

using Action = og::SchemaStep::Action;

bool has_step(const RecordedBlock& block, Action action, const std::string& type = "") {
  return std::ranges::any_of(block.schema_changes, [&](const og::SchemaStep& step) {
    return step.action == action && (type.empty() || step.type_name == type);
  });
}

// No conversion runs backwards. A value takes the older spelling only where nothing has changed.
State in_older_schema(const State& newer, const State& older) {
  const State unchanged = older.in(newer.schema);
  State result{older.schema, {}};
  for (const auto& [key, entity] : newer.entities) {
    if (!older.schema.contains(key.type)) continue;
    Entity& kept = result.entities[key] = {entity.from, entity.to, {}};
    for (const auto& [number, value] : entity.values) {
      if (!older.schema.at(key.type).properties.contains(number)) continue;
      const bool same = unchanged.find(key).value_or(Entity{}).value(number) == value;
      kept.values[number] = same ? older.entities.at(key).value(number) : value;
    }
  }
  return result;
}

std::string sorted_text(std::vector<std::string> lines) {
  std::ranges::sort(lines);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string change_text(const std::string& type, const std::string& id, og::Op op,
                        const Row& before, const Row& after) {
  return fmt::format("{} {} {}:{} =>{}", name_of(op), type, id, text_of(before), text_of(after));
}

std::string expected_text(const State& before, const State& after, const og::Filter& filter) {
  std::vector<std::string> lines;
  for (const Key& key : keys_of(before, after)) {
    const MaybeEntity old = before.find(key);
    const MaybeEntity now = after.find(key);
    const og::Op op = !old ? og::Op::insert : now ? og::Op::update : og::Op::remove;
    if (old == now || (!filter.ops.empty() && !filter.ops.contains(op))) continue;
    const Type& type = (now ? after : before).schema.at(key.type);
    lines.push_back(change_text(type.name(), key.id, op, old ? row_of(type, key.id, *old) : Row{},
                                now ? row_of(type, key.id, *now) : Row{}));
  }
  return sorted_text(lines);
}

std::string actual_text(const RecordedBlock& block) {
  REQUIRE(std::ranges::is_sorted(block.changes, {}, [&](const auto& change) {
    const bool edge = change.type->kind == og::Kind::edge;
    return block.snapshot ? std::tuple{!edge, change.type->name, change.id}
                          : std::tuple{edge, change.type->id, change.id};
  }));
  std::vector<std::string> lines;
  lines.reserve(block.changes.size());
  for (const auto& change : block.changes) {
    lines.push_back(change_text(change.type->name, change.id, change.op,
                                row_of(*change.type, change.before),
                                row_of(*change.type, change.after)));
  }
  return sorted_text(lines);
}

}  // namespace

State Lens::seen(State state) const {
  std::erase_if(state.schema, [&](const auto& entry) {
    const og::Kind kind = entry.second.ends ? og::Kind::edge : og::Kind::node;
    return (!types.empty() && !types.contains(entry.first)) ||
           (!filter.kinds.empty() && !filter.kinds.contains(kind));
  });
  std::erase_if(state.entities, [&](const auto& entry) {
    return !state.schema.contains(entry.first.type) ||
           (!filter.ids.empty() && !filter.ids.contains(entry.first.id));
  });
  return state;
}

Lens random_lens(World& world, const Schema& schema) {
  using enum og::SchemaChanges;
  Lens lens;
  lens.filter.schema_changes = world.pick(std::array{none, evolving, all, all, all});
  if (world.one_in(2)) return lens;
  if (world.one_in(4)) lens.filter.kinds = {world.one_in(2) ? og::Kind::node : og::Kind::edge};
  while (world.one_in(2)) {
    const auto [number, type] = world.pick(schema);
    lens.types.insert(number);
    lens.filter.types.insert(world.pick(type.names));
  }
  if (world.one_in(5)) lens.filter.ids = {"n1", "n4", "e2", R"(["n1","n2"])"};
  while (world.one_in(3)) lens.filter.ops.insert(static_cast<og::Op>(world.below(3)));
  return lens;
}

void require_block(const RecordedBlock& block, const Lens& lens, const State& from, const State& to,
                   bool backwards) {
  const State held = lens.seen(from);
  const State after = lens.seen(to);
  State before = backwards ? in_older_schema(held, after) : held.in(after.schema);
  // A reader who is not told that a type is gone must be told so of its entities.
  for (const auto& [key, entity] : held.entities) {
    const Type& type = held.schema.at(key.type);
    if (after.schema.contains(key.type) || has_step(block, Action::drop_type, type.name()))
      continue;
    before.schema[key.type] = type;
    before.set(key, entity);
  }
  REQUIRE(actual_text(block) == expected_text(before, after, lens.filter));
  REQUIRE((block.schema_changes.empty() ||
           (lens.follows() != Follows::none && held.schema != after.schema)));

  if (!lens.filter.ops.empty() || (backwards && has_step(block, Action::change_property_type)))
    return;
  Reader reader{held, lens.follows() == Follows::all};
  reader.apply(block);
  reader.require_holds(after);
}

void require_snapshot(const RecordedBlock& block, const Lens& lens, const State& state) {
  REQUIRE(actual_text(block) == expected_text({}, lens.seen(state), {}));
}

}  // namespace model
