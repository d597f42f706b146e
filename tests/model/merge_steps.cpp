// Merges and reverts.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/model/blocks.hpp"
#include "tests/model/merging.hpp"
#include "tests/model/steps.hpp"

namespace model {
namespace {

using og::ErrorKind;

// Like a user, it picks winners among the conflicts that an attempt without them has shown.
Ways random_ways(World& world, const std::function<Reconciled(const Ways&)>& attempt) {
  const auto any_side = [&] { return world.one_in(2) ? Side::ours : Side::theirs; };
  Ways ways{.by_property = world.one_in(2)};
  const bool one_by_one = world.one_in(3);
  for (const Key& key : attempt(ways).conflicts) {
    if (one_by_one || world.one_in(4)) ways.winners[key] = any_side();
  }
  if (!one_by_one && !world.one_in(4)) ways.winner = any_side();
  return ways;
}

og::Reconciling as_flags(const Ways& ways, const Schema& one, const Schema& other) {
  const auto word = [](Side side) { return side == Side::ours ? "ours" : "theirs"; };
  og::Reconciling flags{.by_property = ways.by_property};
  if (ways.winner) flags.add_resolution(word(*ways.winner));
  for (const auto& [key, side] : ways.winners) {
    const Type& type = one.contains(key.type) ? one.at(key.type) : other.at(key.type);
    flags.add_resolution(fmt::format("{}:{}={}", type.name(), key.id, word(side)));
  }
  return flags;
}

void require_conflicts(const og::Error& error, const std::set<Key>& conflicts) {
  if (error.kind != ErrorKind::conflict || conflicts.empty()) return;
  std::set<std::string> listed;
  std::set<std::string> expected;
  for (const auto& conflict : error.details.merge_conflicts) listed.insert(conflict.entity_id);
  for (const Key& key : conflicts) expected.insert(key.id);
  REQUIRE(listed == expected);
}

// Runs `write`, which must leave `result` if that is allowed.
bool write_reconciled(World& world, const std::string& what, const Reconciled& result,
                      Verdict verdict, const std::function<og::Commit()>& write) {
  verdict.refuse_if(result.state.rounds(), ErrorKind::bad_request);
  verdict.refuse_if(!result.conflicts.empty() || !result.state.is_valid(), ErrorKind::conflict);
  if (const auto error = verdict.check([&] { world.record(write(), result.state); })) {
    require_conflicts(*error, result.conflicts);
    world.saw(what + (error->kind != ErrorKind::conflict ? " refused: rounding or a gap"
                      : result.conflicts.empty()         ? " refused: a constraint"
                                                         : " refused: conflicts"));
    return false;
  }
  for (const std::string& met : result.met) world.saw(fmt::format("{}: {}", what, met));
  return true;
}

// A dry run shows the block that the merge would have.
void preview_merge(World& world, og::MergeRequest request, const State& ours, const State& result) {
  Lens lens = random_lens(world, result.schema);
  lens.filter.schema_changes = og::SchemaChanges::all;
  og::Recorder preview;
  request.preview = &preview;
  request.preview_filter = lens.filter;
  og::merge_branch(*world.graph, request);
  require_block(preview.blocks.at(0), lens, ours, result);
}

bool merge_into(World& world, const std::string& target, const std::string& source) {
  History& history = world.history;
  og::MergeRequest request;
  request.branch = target;
  request.source = source;
  CAPTURE(source);
  const Index tip = history.branches.at(source).head;
  const Commit theirs = history.commits[tip];
  const Commit ours = history.head(target);
  const std::vector<Index> bases = history.merge_bases(tip, history.branches.at(target).head);
  const auto outcome = [&] {
    return std::string{name_of(og::merge_branch(*world.graph, request).outcome)};
  };
  if (bases[0] == tip) {
    REQUIRE(outcome() == "already_up_to_date");
    return false;
  }
  const Commit& newer = descends(ours, theirs) ? ours : theirs;
  if (!descends(newer, ours)) {
    Verdict{{ErrorKind::conflict}}.check(outcome);
    world.saw("merge refused: the schemas have parted");
    return false;
  }

  const Schema& schema = newer.state.schema;
  Verdict verdict;
  std::vector<State> pasts;
  for (const Index base : bases) {
    pasts.push_back(history.commits[base].state);
    if (world.bases_may_be_gone && !history.commits[base].state_kept)
      verdict.tolerated.insert(ErrorKind::gap);
  }
  verdict.refuse_if(ours.state.in(schema).rounds(), ErrorKind::bad_request);
  if (theirs.state.in(schema).rounds()) verdict.tolerated.insert(ErrorKind::bad_request);
  const auto attempt = [&](const Ways& ways) {
    return merged(pasts, ours.state, theirs.state, schema, ways);
  };
  const Ways ways = random_ways(world, attempt);
  request.reconciling = as_flags(ways, ours.state.schema, theirs.state.schema);
  const std::string expected =
      bases[0] == history.branches.at(target).head ? "fast_forward" : "merged";
  const Reconciled result = attempt(ways);
  if (!write_reconciled(world, "merge", result, verdict, [&] {
        if (world.one_in(4)) preview_merge(world, request, ours.state, result.state);
        const std::string actual = outcome();
        REQUIRE(actual == expected);
        return og::LocalSource{*world.graph}.find_commit("HEAD", target);
      })) {
    return false;
  }
  history.commits.back().merged = tip;
  history.commits.back().schema_line = newer.schema_line;
  world.saw(expected);
  if (bases.size() > 1) world.saw("merge: several bases");
  if (ours.schema_line != theirs.schema_line)
    world.saw(&newer == &ours ? "merge: from an older schema" : "merge: from a newer schema");
  return true;
}

// A merge cannot tell a property that took another type from one that was dropped.
bool drops_data(const Commit& parent, const Commit& commit) {
  return std::ranges::any_of(parent.state.schema, [&](const auto& entry) {
    if (!commit.state.schema.contains(entry.first)) return true;
    const auto& kept = commit.state.schema.at(entry.first).properties;
    return std::ranges::any_of(entry.second.properties, [&](const auto& old) {
      return std::ranges::none_of(kept, [&](const auto& now) {
        return now.first == old.first || (!commit.merged && now.second.successor_of == old.first);
      });
    });
  });
}

}  // namespace

bool merge(World& world, const std::string& branch) {
  const History& history = world.history;
  for (int tries = 0;; ++tries) {
    const std::string source = world.branch_other_than(branch);
    if (source.empty()) return create_branch(world, branch);
    const Index tip = history.branches.at(source).head;
    if (history.merge_bases(tip, history.branches.at(branch).head)[0] != tip || tries == 4)
      return merge_into(world, branch, source) || merge_into(world, source, branch);
  }
}

bool merge_rivals(World& world, const std::string& branch) {
  const std::string other = world.branch_other_than(branch);
  if (other.empty()) return create_branch(world, branch);
  const auto& entities = world.history.head(branch).state.entities;
  if (entities.empty()) return load(world, branch);
  const Key key = world.pick(entities).first;
  const bool edited = edit_entity(world, branch, key);
  edit_entity(world, other, key);
  return merge_into(world, branch, other) || edited;
}

bool criss_cross(World& world, const std::string& branch) {
  const std::string other = world.branch_other_than(branch);
  if (other.empty()) return create_branch(world, branch);
  og::create_branch(*world.graph, "pin", branch);
  world.history.branches["pin"] = {world.history.branches.at(branch).head, branch};
  world.history.forks.insert(world.history.branches["pin"].head);
  const bool there = merge_into(world, branch, other);
  const bool back = merge_into(world, other, "pin");
  delete_branch(world, "pin");
  return there || back;
}

bool revert(World& world, const std::string& branch) {
  const History& history = world.history;
  const std::vector<Index> chain =
      history.chain(history.branches.at(world.one_in(5) ? world.any_branch() : branch).head);
  const auto recent = [&] {
    return chain[chain.size() - 1 - world.below(std::min<std::size_t>(6, chain.size()))];
  };
  Index index = recent();
  // A change of schema alone leaves nothing to undo.
  while (history.commits[index].schema_line.back() == index && !world.one_in(4)) index = recent();
  const Commit commit = history.commits[index];
  const Commit& parent = history.commits[commit.parent];
  const State ours = history.head(branch).state;
  const State before = parent.state.in(commit.state.schema);
  const bool has_changes = before.entities != commit.state.entities;
  og::RevertRequest request;
  request.branch = branch;
  request.commit = commit.id;
  const auto write = [&] { return og::revert_commit(*world.graph, request).commit; };

  Verdict verdict;
  verdict.refuse_if(commit.reclaimed, ErrorKind::gap);
  verdict.refuse_if(
      index == root || !descends(history.head(branch), commit) ||
          (history.stops(commit, Follows::none) && (drops_data(parent, commit) || !has_changes)),
      ErrorKind::conflict);
  if (!verdict.refusals.empty() || !has_changes) {
    std::optional<og::Commit> written;
    verdict.check([&] { written = write(); });
    REQUIRE(!written);
    return false;
  }
  if (before.in(ours.schema).rounds() || commit.state.in(ours.schema).rounds())
    verdict.tolerated.insert(ErrorKind::bad_request);
  const auto attempt = [&](const Ways& ways) { return reverted(before, commit.state, ours, ways); };
  const Ways ways = random_ways(world, attempt);
  request.reconciling = as_flags(ways, ours.schema, before.schema);
  if (!write_reconciled(world, "revert", attempt(ways), verdict,
                        [&] { return write().value_or(og::Commit{}); }))
    return false;
  world.saw(ours.schema == before.schema ? "revert" : "revert: from an older schema");
  return true;
}

}  // namespace model
