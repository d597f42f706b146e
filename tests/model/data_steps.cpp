// Loads and mutations.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "tests/model/steps.hpp"

namespace model {
namespace {

constexpr const char* id_to_come = "to come";

std::string random_node_id(World& world) {
  return fmt::format("n{}", world.below(6));
}

std::pair<Key, Entity> random_entity(World& world, const State& state, Number number) {
  const Type& type = state.schema.at(number);
  Entity entity;
  for (const auto& [own, property] : type.properties) {
    if (!property.type.nullable || world.one_in(property.unique || property.bounded ? 3 : 2))
      entity.values[own] = random_value(world, property.type);
  }
  if (!type.ends) return {{number, random_node_id(world)}, entity};
  for (const auto& [end, node_type] :
       {std::pair{&entity.from, type.ends->from}, {&entity.to, type.ends->to}}) {
    for (int tries = 0; tries < 20 && !state.entities.contains({node_type, *end}); ++tries)
      *end = random_node_id(world);
  }
  return {{number, type.keyed ? fmt::format(R"(["{}","{}"])", entity.from, entity.to)
                              : fmt::format("e{}", world.below(6))},
          entity};
}

std::string literal_of(const Property& property, const std::string& value) {
  if (value == "null") return value;
  if (property.type.scalar == Scalar::date) return "date(" + value + ")";
  return property.type.scalar == Scalar::datetime ? "datetime(" + value + ")" : value;
}

std::string members_of(const Type& type, const Entity& entity, bool as_literals) {
  std::string text;
  for (const auto& [number, value] : entity.values) {
    const Property& property = type.properties.at(number);
    text += fmt::format(",{}:{}", in_quotes(property.name),
                        as_literals ? literal_of(property, value) : value);
  }
  return text;
}

std::string line_of(const Type& type, const Key& key, const Entity& entity, bool with_id) {
  const std::string data = members_of(type, entity, false);
  if (!type.ends)
    return fmt::format(R"({{"type":"{}","data":{{"k":"{}"{}}}}})", type.name(), key.id, data);
  return fmt::format(R"({{"edge":"{}",{}"from":"{}","to":"{}","data":{{{}}}}})", type.name(),
                     with_id ? fmt::format(R"("id":"{}",)", key.id) : "", entity.from, entity.to,
                     data.substr(data.empty() ? 0 : 1));
}

/// A load, and what it should leave.
struct Load {
  og::LoadRequest request;
  std::string text;
  State state;
  bool clashes = false;
};

// A line with no id takes that of an equal edge which no other line names.
void add_edge_without_id(World& world, const State& head, Number type, State& wanted, Load& load) {
  Entity edge = random_entity(world, head, type).second;
  const auto stored = head.entities.lower_bound({type, ""});
  if (head.has_entities(type) && world.one_in(2)) edge = stored->second;
  const auto twin = std::ranges::find_if(head.entities, [&](const auto& entry) {
    return entry.first.type == type && entry.second == edge && !wanted.find(entry.first);
  });
  const bool matched = twin != head.entities.end() && load.request.mode != og::LoadMode::append;
  wanted.set(matched ? twin->first : Key{type, id_to_come}, edge);
  load.text += line_of(head.schema.at(type), {}, edge, false) + "\n";
}

Load random_load(World& world, const State& head) {
  using enum og::LoadMode;
  Load load{.state = head};
  load.request.mode = world.pick(std::array{append, merge, merge, merge, overwrite});
  const bool replaces = load.request.mode == overwrite;
  load.request.all_types = replaces && world.one_in(2);
  State wanted = replaces ? head : State{};
  std::erase_if(wanted.entities, [&](const auto&) { return world.one_in(8); });
  for (std::size_t left = 1 + world.below(5); left > 0; --left) {
    const auto [key, entity] = random_entity(world, head, world.pick(head.schema).first);
    wanted.set(key, entity);
  }
  for (const auto& [key, entity] : wanted.entities) {
    const Type& type = head.schema.at(key.type);
    load.text.insert(world.one_in(2) ? 0 : load.text.size(),
                     line_of(type, key, entity, !type.keyed) + "\n");
  }
  if (const auto [number, type] = world.pick(head.schema); !type.keyed)
    add_edge_without_id(world, head, number, wanted, load);

  std::erase_if(load.state.entities, [&](const auto& stored) {
    return load.request.all_types || (replaces && wanted.has_entities(stored.first.type));
  });
  for (const auto& [key, entity] : wanted.entities) {
    load.clashes |= load.request.mode == append && load.state.find(key);
    load.state.set(key, entity);
  }
  return load;
}

// The model cannot know a fresh id, so it takes the one that the store gave.
void adopt_fresh_id(World& world, const og::Commit& commit, State& state) {
  og::Recorder inserts;
  og::LocalSource{*world.graph}.commit_changes(
      {.commit = commit.id, .filter = {.ops = {og::Op::insert}}}, inserts);
  for (const auto& change : inserts.blocks.at(0).changes) {
    for (const auto& [number, type] : state.schema) {
      if (change.id.size() != commit.id.size() || type.name() != change.type->name) continue;
      state.set({number, change.id}, state.find({number, id_to_come}));
      state.set({number, id_to_come}, std::nullopt);
    }
  }
}

/// Statements, and what they should leave.
struct Mutation {
  State state;
  std::string text;
  std::size_t affected = 0;

  void insert(const Key& key, const Entity& entity) {
    const Type& type = state.schema.at(key.type);
    state.set(key, entity);
    ++affected;
    text += fmt::format("insert {} {{ {}{} }}\n", type.name(),
                        type.ends ? fmt::format(R"(from:"{}",to:"{}")", entity.from, entity.to)
                                  : fmt::format(R"(k:"{}")", key.id),
                        members_of(type, entity, true));
  }

  void remove(const Key& key) {
    affected += std::erase_if(state.entities, [&](const auto& entry) {
      const auto& ends = state.schema.at(entry.first.type).ends;
      return entry.first == key || (ends && (Key{ends->from, entry.second.from} == key ||
                                             Key{ends->to, entry.second.to} == key));
    });
    text += fmt::format("delete {} where @id = {}\n", state.schema.at(key.type).name(),
                        in_quotes(key.id));
  }

  /// Sets a property of that entity, or of all with a higher id too.
  void update(World& world, const Key& first, bool onwards) {
    const Type& type = state.schema.at(first.type);
    if (type.properties.empty()) return;
    const auto [number, property] = world.pick(type.properties);
    const std::string value =
        property.type.nullable && world.one_in(5) ? "null" : random_value(world, property.type);
    for (auto& [key, entity] : state.entities) {
      if (key.type != first.type || (onwards ? key < first : key != first)) continue;
      entity.values[number] = value;
      if (value == "null") entity.values.erase(number);
      ++affected;
    }
    text += fmt::format("update {} set {{ {}: {} }} where @id {} {}\n", type.name(),
                        in_quotes(property.name), literal_of(property, value), onwards ? ">=" : "=",
                        in_quotes(first.id));
  }
};

Mutation random_mutation(World& world, const State& head) {
  Mutation mutation{head};
  for (std::size_t left = 1 + world.below(3); left > 0; --left) {
    const auto [number, type] = world.pick(head.schema);
    auto [key, entity] = random_entity(world, mutation.state, number);
    if (type.keyed && world.one_in(2)) {
      mutation.insert(key, entity);
      continue;
    }
    if (!head.entities.empty()) key = world.pick(head.entities).first;
    if (!mutation.state.find(key)) continue;
    world.one_in(4) ? mutation.remove(key) : mutation.update(world, key, world.one_in(4));
  }
  return mutation;
}

bool run_mutation(World& world, const std::string& branch, const Mutation& mutation) {
  if (mutation.text.empty()) return false;
  og::MutateRequest request;
  request.branch = branch;
  request.source = mutation.text;
  CAPTURE(request.source);
  Verdict verdict;
  verdict.refuse_if(!mutation.state.is_valid(), og::ErrorKind::bad_request);
  const auto error = verdict.check([&] {
    const og::MutateResult result = og::mutate(*world.graph, request);
    REQUIRE(result.affected_nodes + result.affected_edges == mutation.affected);
    world.record(result.commit.value_or(og::Commit{}), mutation.state);
  });
  world.saw(error ? "mutate refused" : "mutate");
  return !error;
}

}  // namespace

bool load(World& world, const std::string& branch) {
  const State& head = world.history.head(branch).state;
  Load load = random_load(world, head);
  // Most random loads break a constraint.
  while ((load.clashes || !load.state.is_valid()) && !world.one_in(12))
    load = random_load(world, head);
  load.request.branch = branch;
  CAPTURE(load.text);
  Verdict verdict;
  verdict.refuse_if(load.clashes, og::ErrorKind::conflict);
  verdict.refuse_if(!load.state.is_valid(), og::ErrorKind::bad_request);
  const auto error = verdict.check([&] {
    const og::Commit commit = og::load(*world.graph, og::test::file_with(load.text), load.request)
                                  .commit.value_or(og::Commit{});
    adopt_fresh_id(world, commit, load.state);
    world.record(commit, load.state);
  });
  world.saw(error ? "load refused" : "load");
  return !error;
}

bool mutate(World& world, const std::string& branch) {
  const State& head = world.history.head(branch).state;
  Mutation mutation = random_mutation(world, head);
  while ((mutation.text.empty() || !mutation.state.is_valid()) && !world.one_in(6))
    mutation = random_mutation(world, head);
  return run_mutation(world, branch, mutation);
}

bool edit_entity(World& world, const std::string& branch, const Key& key) {
  Mutation mutation{world.history.head(branch).state};
  if (mutation.state.find(key)) mutation.update(world, key, false);
  return run_mutation(world, branch, mutation);
}

}  // namespace model
