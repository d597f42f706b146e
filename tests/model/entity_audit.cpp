#include "tests/model/entity_audit.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

namespace model {
namespace {

void audit_history(World& world, const og::EntityRequest& request, const Key& key) {
  const History& history = world.history;
  std::string expected;
  bool lost = false;
  for (const Index index : history.chain(history.branches.at(request.branch).head)) {
    const Commit& commit = history.commits[index];
    const State& parent = history.commits[commit.parent].state;
    const bool same_schema = commit.schema_line == history.commits[commit.parent].schema_line;
    if ((same_schema ? parent.find(key) : parent.in(commit.state.schema).find(key)) ==
        commit.state.find(key))
      continue;
    lost |= commit.reclaimed;
    if (!commit.reclaimed) expected.insert(0, commit.id);
  }
  og::Recorder recorder;
  const bool complete = og::entity_history(*world.graph, request, recorder);
  // After a cleanup the store may be in doubt.
  REQUIRE((complete ? !lost : std::ranges::any_of(history.commits, &Commit::reclaimed)));
  std::string actual;
  for (const auto& block : recorder.blocks) actual += block.cause.value_or(og::Commit{}).id;
  REQUIRE(actual == expected);
}

// The commit that is blamed left the value as it is now, and did not just merge it.
void audit_blame(World& world, const og::EntityRequest& request, const Key& key) {
  const auto& commits = world.history.commits;
  const State& now = world.history.head(request.branch).state;
  const bool whole = std::ranges::none_of(commits, &Commit::reclaimed);
  const og::Blame blame = og::blame_entity(*world.graph, request);
  for (const auto& [number, property] : now.schema.at(key.type).properties) {
    CAPTURE(property.name);
    const auto line = std::ranges::find(blame.lines, property.name, &og::BlameLine::property);
    REQUIRE(line != blame.lines.end());
    const std::string value = now.entities.at(key).value(number);
    REQUIRE((line->value.empty() ? "null" : line->value) == value);
    const auto cause =
        std::ranges::find(commits, line->cause.value_or(og::Commit{}).id, &Commit::id);
    REQUIRE((!whole || (cause != commits.end() && !cause->merged)));
    if (cause == commits.end()) continue;
    REQUIRE(cause->state.in(now.schema).find(key).value_or(Entity{}).value(number) == value);
  }
}

}  // namespace

void audit_entity(World& world) {
  const std::string branch = world.any_branch();
  const State& state = world.history.head(branch).state;
  std::uint64_t counted = 0;
  for (const auto& type : og::take_census(*world.graph, branch).types) counted += type.entities;
  REQUIRE(counted == state.entities.size());

  const Key key = state.entities.empty() || world.one_in(3)
                      ? Key{world.pick(state.schema).first, fmt::format("n{}", world.below(6))}
                      : world.pick(state.entities).first;
  const og::EntityRequest request{world.pick(state.schema.at(key.type).names), key.id, branch};
  CAPTURE(request.branch);
  CAPTURE(request.type);
  CAPTURE(request.id);
  audit_history(world, request, key);
  if (state.find(key)) audit_blame(world, request, key);
}

}  // namespace model
