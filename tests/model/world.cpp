#include "tests/model/world.hpp"

#include <doctest/doctest.h>

#include "tests/model/schema_edits.hpp"

namespace model {
namespace {

std::string begin_history(World& world) {
  Schema schema;
  for (const bool edge : {false, false, true, true}) add_random_type(world, schema, edge);
  world.history.commits.push_back({.branch = "main", .state = {schema, {}}, .schema_line = {root}});
  world.history.branches["main"] = {};
  return source_of(schema, schema);
}

}  // namespace

std::optional<og::Error> Verdict::check(const std::function<void()>& request) const {
  try {
    request();
  } catch (const og::Error& error) {
    const std::string message = error.what();
    CAPTURE(message);
    REQUIRE((refusals.contains(error.kind) || tolerated.contains(error.kind)));
    return error;
  }
  REQUIRE_MESSAGE(refusals.empty(), "it should have been refused");
  return std::nullopt;
}

World::World(std::uint64_t seed, Coverage& counts)
    : Chance{seed}, coverage{counts}, graph{begin_history(*this)} {
  history.commits[root].id = og::LocalSource{*graph}.find_commit("HEAD", "main").id;
}

std::string World::branch_other_than(const std::string& branch) {
  auto others = history.branches;
  others.erase(branch);
  return others.empty() ? "" : pick(others).first;
}

Commit& World::record(const og::Commit& written, const State& state) {
  Index& head = history.branches.at(written.branch).head;
  history.commits.push_back(
      {written.id, head, {}, written.branch, state, history.commits[head].schema_line});
  head = history.commits.size() - 1;
  return history.commits.back();
}

}  // namespace model
