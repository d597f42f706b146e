// Changes of schema.

#include <doctest/doctest.h>

#include <algorithm>

#include "tests/model/schema_edits.hpp"
#include "tests/model/steps.hpp"

namespace model {
namespace {

/// A new schema, and what the model makes of it.
struct Proposal {
  Schema schema;
  bool supported = true;
  bool drops = false;
  std::set<std::string> met;  ///< For the count of coverage.
};

bool is_unused(const State& state, Number property) {
  return std::ranges::none_of(
      state.entities, [&](const auto& entry) { return entry.second.values.contains(property); });
}

void judge_type(World& world, const State& head, const Type& old, Type& type, Proposal& proposal) {
  for (auto [number, property] : std::map{type.properties}) {
    if (!old.properties.contains(number)) {
      proposal.supported &= property.type.nullable;
      continue;
    }
    const ValueType& was = old.properties.at(number).type;
    if (was == property.type) continue;
    if (widens(was, property.type)) {
      const bool converts = respells(was, property.type);
      if (converts) proposal.met.insert("conversion to " + ValueType{property.type.scalar}.text());
      if (!property.earlier_types.empty() && respells(property.earlier_types.back(), was))
        proposal.met.insert("widening after a conversion");
      proposal.supported &= !(converts && property.unique);
      type.properties[number].earlier_types.push_back(was);
      continue;
    }
    proposal.met.insert("another type for an unused property");
    proposal.supported &= is_unused(head, number);
    property.earlier_types.clear();
    property.successor_of = number;
    type.properties.erase(number);
    type.properties[world.fresh_number()] = property;
  }
}

Proposal random_proposal(World& world, const State& head) {
  Proposal proposal{head.schema};
  while (proposal.schema == head.schema || world.one_in(2))
    edit_schema(world, head.schema, proposal.schema);
  for (const auto& [number, old] : head.schema) {
    const auto kept = proposal.schema.find(number);
    proposal.drops |= kept == proposal.schema.end() ||
                      std::ranges::any_of(old.properties, [&](const auto& property) {
                        return !kept->second.properties.contains(property.first);
                      });
    if (kept != proposal.schema.end()) judge_type(world, head, old, kept->second, proposal);
  }
  return proposal;
}

bool fits(const State& head, const Proposal& proposal) {
  const State state = head.in(proposal.schema);
  return proposal.supported && state.is_valid() && !state.rounds();
}

// Empty if no live branch has a newer schema.
std::string branch_ahead_of(const History& history, const std::string& branch) {
  const Commit& own = history.head(branch);
  for (const auto& [name, other] : history.branches) {
    if (descends(history.head(name), own) && !descends(own, history.head(name))) return name;
  }
  return "";
}

void leave_main_alone(World& world) {
  while (world.history.branches.size() > 1) delete_branch(world, world.any_branch());
  for (const auto& [name, commit] : std::exchange(world.history.tags, {}))
    og::delete_tag(*world.graph, name);
}

void record_schema(World& world, const og::SchemaResult& result, const State& state, bool hard) {
  History& history = world.history;
  Commit& commit = world.record(result.commit.value_or(og::Commit{}), state);
  commit.schema_line.push_back(history.commits.size() - 1);
  for (const og::SchemaStep& step : result.plan.steps) {
    const std::size_t start = std::string_view{R"({"kind":")"}.size();
    world.saw(json_of(step).substr(start, json_of(step).find('"', start) - start));
  }
  if (history.branches.size() > 1) world.saw("schema changed with branches open");
  if (!hard) return;
  world.saw("hard drop");
  commit.hard_drop = true;
  history.cleanup(1);
  history.commits[commit.parent].state_kept = commit.parent == root;
}

}  // namespace

bool change_schema(World& world, const std::string& wished) {
  History& history = world.history;
  og::SchemaRequest request;
  request.branch = wished;
  if (world.one_in(12)) {
    request.mode = og::DropMode::hard;
    request.branch = "main";
    if (!world.one_in(3)) leave_main_alone(world);
  }
  while (!branch_ahead_of(history, request.branch).empty() && !world.one_in(12))
    request.branch = branch_ahead_of(history, request.branch);
  const State head = history.head(request.branch).state;
  Proposal proposal = random_proposal(world, head);
  while (!fits(head, proposal) && !world.one_in(3)) proposal = random_proposal(world, head);
  request.source = source_of(proposal.schema, head.schema);
  const std::string stored = source_of(head.schema, head.schema);
  CAPTURE(stored);
  CAPTURE(request.source);

  const bool hard = request.mode == og::DropMode::hard && proposal.drops;
  const bool behind = !branch_ahead_of(history, request.branch).empty();
  Verdict verdict;
  verdict.refuse_if(!fits(head, proposal) || behind ||
                        (hard && (history.branches.size() > 1 || !history.tags.empty())),
                    og::ErrorKind::bad_request);
  verdict.check([&] {
    if (const auto refusal = og::forecast_schema(*world.graph, request).refusal)
      throw og::Error{*refusal};
  });
  if (verdict.check([&] {
        record_schema(world, og::apply_schema(*world.graph, request), head.in(proposal.schema),
                      hard);
      })) {
    world.saw(behind               ? "schema refused: a branch has a newer one"
              : proposal.supported ? "schema refused: the data or the branches"
                                   : "schema refused: unsupported");
    return false;
  }
  for (const std::string& what : proposal.met) world.saw(what);
  return true;
}

}  // namespace model
