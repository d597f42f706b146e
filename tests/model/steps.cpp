#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tests/model/world.hpp"

namespace model {
namespace {

namespace og = omnigraph;
using og::test::failure_of;

// Few values, so that equal ones meet often. The long one makes a commit span several chunks.
std::string random_value(World& world) {
  static const std::array<std::string, 7> values{R"("")",
                                                 R"("null")",
                                                 R"("a")",
                                                 R"("b")",
                                                 R"("é\n\"")",
                                                 R"("c")",
                                                 '"' + std::string(1500, 'x') + '"'};
  return world.pick(values);
}

std::string random_node_id(World& world) {
  return fmt::format("n{}", world.below(7));
}

std::pair<Key, Entity> random_entity(World& world, const Commit& head, Index type) {
  const TypeShape& shape = head.schema[type];
  Entity entity;
  for (const auto& [number, name] : shape.properties) {
    if (world.one_in(type == unique_type && number == 0 ? 5 : 2))
      entity.values[number] = random_value(world);
  }
  if (!shape.edge) return {{type, random_node_id(world)}, entity};
  for (const auto& [end, node_type] :
       {std::pair{&entity.from, shape.from}, {&entity.to, shape.to}}) {
    for (int tries = 0; tries < 12 && !head.state.contains({node_type, *end}); ++tries)
      *end = random_node_id(world);
  }
  return {{type, type == keyed_edge ? fmt::format(R"(["{}","{}"])", entity.from, entity.to)
                                    : fmt::format("e{}", world.below(6))},
          entity};
}

std::string members(const TypeShape& shape, const Entity& entity, const char* quote) {
  std::string text;
  for (const auto& [number, value] : entity.values)
    text += fmt::format(",{0}{1}{0}:{2}", quote, shape.properties.at(number), value);
  return text;
}

std::string line_of(const TypeShape& shape, const Key& key, const Entity& entity, bool with_id) {
  const std::string data = members(shape, entity, "\"");
  if (!shape.edge)
    return fmt::format(R"({{"type":"{}","data":{{"k":"{}"{}}}}})", shape.names.back(), key.second,
                       data) +
           "\n";
  return fmt::format(R"({{"edge":"{}",{}"from":"{}","to":"{}","data":{{{}}}}})", shape.names.back(),
                     with_id ? fmt::format(R"("id":"{}",)", key.second) : "", entity.from,
                     entity.to, data.substr(data.empty() ? 0 : 1)) +
         "\n";
}

// Runs `write`, which must commit `state` if that is allowed, and otherwise fail.
template <class Write>
bool commit_both(World& world, const std::string& branch, const std::optional<State>& state,
                 Write write) {
  const Commit parent = world.history.head(branch);
  const bool allowed = state && satisfies_constraints(parent.schema, *state);
  std::optional<og::Commit> written;
  const auto failure = failure_of([&] { written = write(); });
  REQUIRE(allowed == !failure);
  REQUIRE(failure != og::ErrorKind::internal);
  if (!state || !written) return false;
  Index& head = world.history.branches[branch].head;
  world.history.commits.push_back({written->id, head, {}, branch, parent.schema, *state});
  head = world.history.commits.size() - 1;
  return true;
}

// The model cannot know a fresh id, so it takes the one that the store gave.
void adopt_fresh_id(World& world, const std::string& branch) {
  State& state = world.history.commits.back().state;
  auto placeholder = state.extract({loose_edge, "fresh"});
  if (placeholder.empty()) return;
  og::Recorder recorder;
  og::LocalSource{*world.graph}.commit_changes(
      {.commit = branch, .filter = {.ops = {og::Op::insert}}}, recorder);
  for (const auto& change : recorder.blocks.at(0).changes) {
    if (change.id.size() == 26) state[{loose_edge, change.id}] = placeholder.mapped();
  }
}

std::string load(World& world, const std::string& branch) {
  const Commit& head = world.history.head(branch);
  og::LoadRequest request;
  request.branch = branch;
  request.mode = world.pick(std::array{og::LoadMode::append, og::LoadMode::merge,
                                       og::LoadMode::merge, og::LoadMode::overwrite});
  const bool overwrite = request.mode == og::LoadMode::overwrite;
  request.all_types = overwrite && world.one_in(2);

  State wanted = overwrite ? head.state : State{};
  std::erase_if(wanted, [&](const auto&) { return world.one_in(8); });
  for (std::size_t left = world.below(6); left > 0; --left) {
    auto [key, entity] = random_entity(world, head, world.below(4));
    wanted[key] = entity;
  }
  std::vector<std::string> lines;
  for (const auto& [key, entity] : wanted)
    lines.push_back(line_of(head.schema[key.first], key, entity, key.first == loose_edge));
  if (world.one_in(3)) {
    Entity anonymous = random_entity(world, head, loose_edge).second;
    Key key{loose_edge, "fresh"};
    const auto stored = std::ranges::find_if(
        head.state, [&](const auto& entry) { return entry.first.first == loose_edge; });
    if (stored != head.state.end() && world.one_in(2)) anonymous = stored->second;
    const auto twin = std::ranges::find_if(head.state, [&](const auto& entry) {
      return entry.first.first == loose_edge && entry.second == anonymous &&
             !wanted.contains(entry.first);
    });
    if (twin != head.state.end() && request.mode != og::LoadMode::append) key = twin->first;
    wanted[key] = anonymous;
    lines.push_back(line_of(head.schema[loose_edge], key, anonymous, false));
  }
  std::ranges::shuffle(lines, world.chance);

  State state = head.state;
  std::erase_if(state, [&](const auto& stored) {
    return request.all_types || (overwrite && std::ranges::any_of(wanted, [&](const auto& line) {
                                   return line.first.first == stored.first.first;
                                 }));
  });
  bool clash = false;
  for (const auto& [key, entity] : wanted)
    clash |= !state.insert_or_assign(key, entity).second && request.mode == og::LoadMode::append;
  std::string text;
  for (const std::string& line : lines) text += line;
  INFO(text);
  if (!commit_both(world, branch, clash ? std::nullopt : std::optional{state}, [&] {
        return og::load(*world.graph, og::test::file_with(text), request).commit;
      })) {
    return "load refused";
  }
  adopt_fresh_id(world, branch);
  return "load";
}

// Returns one statement, after applying it to `state` and counting what it affects.
std::string random_statement(World& world, const Commit& head, State& state,
                             std::size_t& affected) {
  const Index type = world.pick(std::array<Index, 5>{0, 0, 1, keyed_edge, loose_edge});
  const TypeShape& shape = head.schema[type];
  const std::string& name = shape.names.back();
  const std::string node = random_node_id(world);
  if (type != loose_edge && world.one_in(2)) {
    const auto [key, entity] = random_entity(world, head, type);
    state[key] = entity;
    ++affected;
    return fmt::format("insert {} {{ {}{} }}", name,
                       shape.edge ? fmt::format(R"(from:"{}",to:"{}")", entity.from, entity.to)
                                  : fmt::format(R"(k:"{}")", key.second),
                       members(shape, entity, ""));
  }
  if (shape.edge) {
    affected += std::erase_if(state, [&](const auto& entry) {
      return entry.first.first == type && entry.second.to == node;
    });
    return fmt::format(R"(delete {} where to = "{}")", name, node);
  }
  if (world.one_in(3)) {
    if (state.erase({type, node}) > 0) {
      affected += 1 + std::erase_if(state, [&](const auto& entry) {
                    const TypeShape& edge = head.schema[entry.first.first];
                    return edge.edge && ((edge.from == type && entry.second.from == node) ||
                                         (edge.to == type && entry.second.to == node));
                  });
    }
    return fmt::format(R"(delete {} where k = "{}")", name, node);
  }
  const auto& [number, property] = world.pick(shape.properties);
  const std::string value = random_value(world);
  const bool onwards = world.one_in(4);
  for (auto& [key, entity] : state) {
    if (key.first != type || (onwards ? key.second < node : key.second != node)) continue;
    entity.values[number] = value;
    ++affected;
  }
  return fmt::format(R"(update {} set {{ {}: {} }} where k {} "{}")", name, property, value,
                     onwards ? ">=" : "=", node);
}

std::string mutate(World& world, const std::string& branch) {
  const Commit& head = world.history.head(branch);
  State state = head.state;
  std::size_t affected = 0;
  og::MutateRequest request;
  request.branch = branch;
  for (std::size_t left = 1 + world.below(3); left > 0; --left)
    request.source += random_statement(world, head, state, affected) + "\n";
  INFO(request.source);
  const bool committed = commit_both(world, branch, state, [&] {
    const og::MutateResult result = og::mutate(*world.graph, request);
    REQUIRE(result.affected_nodes + result.affected_edges == affected);
    REQUIRE(result.commit.has_value() == (affected > 0));
    return result.commit;
  });
  return committed ? "mutate" : "mutate without a commit";
}

std::string merge(World& world, const std::string& target) {
  History& history = world.history;
  og::MergeRequest request;
  request.branch = target;
  request.source = world.pick(history.branches).first;
  if (request.source == target) return "nothing";
  const Index source = history.branches[request.source].head;
  const Index head = history.branches[target].head;
  const std::vector<Index> bases = history.merge_bases(source, head);
  const std::string outcome = bases[0] == source ? "already_up_to_date"
                              : bases[0] == head ? "fast_forward"
                                                 : "merged";
  const bool committed = commit_both(world, target, history.merge(source, head), [&] {
    const og::MergeResult result = og::merge_branch(*world.graph, request);
    REQUIRE(std::string{name_of(result.outcome)} == outcome);
    return result.commit;
  });
  if (committed) history.commits.back().merged = source;
  if (!committed && bases[0] != source) return "merge refused";
  return bases.size() > 1 ? "merged with several bases" : outcome;
}

// Two branches that each merge the other's head have two merge bases from then on.
std::string criss_cross(World& world, const std::string& branch) {
  History& history = world.history;
  const std::string other = world.pick(history.branches).first;
  if (other == branch) return "nothing";
  og::create_branch(*world.graph, "pin", branch);
  history.branches["pin"] = {history.branches[branch].head, branch, 0};
  for (const auto& [source, target] : {std::pair{other, branch}, {"pin", other}}) {
    og::MergeRequest request;
    request.source = source;
    request.branch = target;
    const Index theirs = history.branches[source].head;
    if (commit_both(world, target, history.merge(theirs, history.branches[target].head),
                    [&] { return og::merge_branch(*world.graph, request).commit; })) {
      history.commits.back().merged = theirs;
    }
  }
  og::delete_branch(*world.graph, "pin");
  history.branches.erase("pin");
  return "criss-cross";
}

std::string revert(World& world, const std::string& branch) {
  History& history = world.history;
  const std::vector<Index> chain = history.chain(history.branches[branch].head);
  const Commit commit =
      history
          .commits[chain[chain.size() - 1 - world.below(std::min<std::size_t>(3, chain.size()))]];
  const auto shape_changed = [&](Index later) {
    return history.commits[later].boundary && history.commits[later].parent >= commit.parent;
  };
  if (!commit.parent || commit.reclaimed || std::ranges::any_of(chain, shape_changed))
    return "nothing";
  const State before = history.commits[*commit.parent].state;
  State state = history.head(branch).state;
  bool conflict = false;
  for (const Key& key : keys_of({&before, &commit.state})) {
    const auto old = lookup(before, key);
    if (old == lookup(commit.state, key)) continue;
    conflict |= lookup(state, key) != lookup(commit.state, key);
    state.erase(key);
    if (old) state[key] = *old;
  }
  og::RevertRequest request;
  request.branch = branch;
  request.commit = commit.id;
  return commit_both(world, branch, conflict ? std::nullopt : std::optional{state},
                     [&] { return og::revert_commit(*world.graph, request).commit; })
             ? "revert"
             : "revert without a commit";
}

std::string create_branch(World& world, const std::string& base) {
  const std::string name = fmt::format("b{}", world.below(4));
  const bool allowed = !world.history.branches.contains(name);
  REQUIRE(allowed == !failure_of([&] { og::create_branch(*world.graph, name, base); }));
  if (allowed)
    world.history.branches[name] = {world.history.branches[base].head, base, ++world.names_used};
  return allowed ? "branch create" : "nothing";
}

std::string delete_branch(World& world, const std::string& name) {
  auto& branches = world.history.branches;
  const bool allowed = name != "main" && std::ranges::none_of(branches, [&](const auto& other) {
                         return other.second.base == name;
                       });
  REQUIRE(allowed == !failure_of([&] { og::delete_branch(*world.graph, name); }));
  if (allowed) branches.erase(name);
  return allowed ? "branch delete" : "nothing";
}

std::string change_schema(World& world, const std::string& /*branch*/) {
  History& history = world.history;
  while (history.branches.size() > 1)
    delete_branch(world, std::string{world.pick(history.branches).first});
  Schema schema = history.head("main").schema;
  State state = history.head("main").state;
  const Index type = world.below(schema.size());
  auto& properties = schema[type].properties;
  const int fresh = ++world.names_used;
  const int chosen = world.pick(properties).first;
  og::SchemaRequest request;
  std::string step = world.pick(std::array{"rename type", "rename type", "add property",
                                           "rename property", "drop property", "hard drop"});
  if (step.find("drop") != std::string::npos && chosen == 0) step = "add property";
  if (step == "rename type") {
    schema[type].names.push_back(fmt::format("{}{}", world.one_in(2) ? "A" : "Z", fresh));
  } else if (step.find("drop") == std::string::npos) {
    properties[step == "add property" ? fresh : chosen] =
        fmt::format("{}{}", world.one_in(2) ? "a" : "z", fresh);
  } else {
    properties.erase(chosen);
    for (auto& [key, entity] : state) {
      if (key.first == type) entity.values.erase(chosen);
    }
  }
  request.source = source_of(schema, history.head("main").schema);
  request.mode = step == "hard drop" ? og::DropMode::hard : og::DropMode::soft;
  REQUIRE(commit_both(world, "main", state,
                      [&] { return og::apply_schema(*world.graph, request).commit; }));
  Commit& commit = history.commits.back();
  commit.schema = schema;
  commit.boundary = step != "rename type";
  if (step == "hard drop") {
    history.cleanup(1);
    history.commits[commit.parent.value_or(0)].state_kept = commit.parent == 0U;
  }
  return step;
}

std::string cleanup(World& world, const std::string& /*branch*/) {
  const std::size_t keep = world.below(6);
  REQUIRE(og::cleanup(*world.graph, {.keep = keep, .confirm = true}).commits ==
          world.history.cleanup(keep));
  return "cleanup";
}

std::string reopen(World& world, const std::string& /*branch*/) {
  if (world.one_in(3)) og::optimize(*world.graph);
  world.graph.reopen();
  return "reopen";
}

}  // namespace

World::World(std::uint64_t seed) : chance{seed}, graph{source_of(first_schema(), first_schema())} {
  history.commits.push_back(
      {og::LocalSource{*graph}.find_commit("HEAD", "main").id, {}, {}, "main", first_schema()});
  history.branches["main"] = {};
}

std::string take_step(World& world) {
  struct Choice {
    std::size_t weight;
    std::string (*step)(World&, const std::string&);
  };
  static constexpr std::array<Choice, 10> choices{{{20, load},
                                                   {26, mutate},
                                                   {20, merge},
                                                   {4, criss_cross},
                                                   {4, revert},
                                                   {10, create_branch},
                                                   {3, delete_branch},
                                                   {4, change_schema},
                                                   {7, cleanup},
                                                   {2, reopen}}};
  const std::string branch = world.pick(world.history.branches).first;
  const Choice* choice = choices.data();
  for (std::size_t roll = world.below(100); roll >= choice->weight; ++choice)
    roll -= choice->weight;
  return choice->step(world, branch);
}

}  // namespace model
