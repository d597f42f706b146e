#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "tests/model/world.hpp"

namespace model {
namespace {

namespace og = omnigraph;
using og::ErrorKind;
using og::test::failure_of;
using Recorded = og::Recorder::RecordedChange;

// Both sides become the same text: a line per change, with every property by name.

std::string sorted_text(std::vector<std::string> parts, const char* separator) {
  std::ranges::sort(parts);
  std::string text;
  for (const std::string& part : parts) text += part + separator;
  return text;
}

std::string image_text(const TypeShape& shape, const std::string& id,
                       const std::optional<Entity>& entity) {
  if (!entity) return "absent";
  std::vector<std::string> parts{shape.edge ? fmt::format(R"("{}">"{}")", entity->from, entity->to)
                                            : fmt::format(R"(k="{}")", id)};
  for (const auto& [number, name] : shape.properties) {
    parts.push_back(name + "=" +
                    (entity->values.contains(number) ? entity->values.at(number) : "null"));
  }
  return sorted_text(parts, " ");
}

std::string image_text(const Recorded& change, bool after) {
  if (change.op == (after ? og::Op::remove : og::Op::insert)) return "absent";
  const og::Fields fields{after ? change.after : change.before};
  std::vector<std::string> parts;
  if (change.type->kind == og::Kind::edge)
    parts.push_back(fmt::format("{}>{}", fields[og::from_slot], fields[og::to_slot]));
  for (const og::Property& property : change.type->properties)
    parts.push_back(fmt::format("{}={}", property.name, fields.json(property.slot)));
  return sorted_text(parts, " ");
}

bool selects(const og::Filter& filter, const TypeShape& shape) {
  const bool named = std::ranges::any_of(
      shape.names, [&](const std::string& name) { return filter.types.contains(name); });
  return (filter.kinds.empty() ||
          filter.kinds.contains(shape.edge ? og::Kind::edge : og::Kind::node)) &&
         (filter.types.empty() || named);
}

std::string expected_text(const World& world, const State& before, const Commit& after,
                          const og::Filter& filter) {
  std::vector<std::string> lines;
  for (const Key& key : keys_of({&before, &after.state})) {
    const auto old = lookup(before, key);
    const auto now = lookup(after.state, key);
    const og::Op op = !old ? og::Op::insert : now ? og::Op::update : og::Op::remove;
    if (old == now || !selects(filter, world.history.head("main").schema[key.first]) ||
        (!filter.ops.empty() && !filter.ops.contains(op)))
      continue;
    const TypeShape& shape = after.schema[key.first];
    lines.push_back(fmt::format("{} {}: {} => {}", shape.names.back(), key.second,
                                image_text(shape, key.second, old),
                                image_text(shape, key.second, now)));
  }
  return sorted_text(lines, "\n");
}

std::string actual_text(const og::Recorder::RecordedBlock& block) {
  std::vector<std::string> lines;
  lines.reserve(block.changes.size());
  for (const Recorded& change : block.changes) {
    lines.push_back(fmt::format("{} {}: {} => {}", change.type->name, change.id,
                                image_text(change, false), image_text(change, true)));
  }
  REQUIRE(std::ranges::is_sorted(block.changes, {}, [&](const Recorded& change) {
    const bool edge = change.type->kind == og::Kind::edge;
    return block.snapshot ? std::tuple{!edge, change.type->name, change.id}
                          : std::tuple{edge, change.type->id, change.id};
  }));
  return sorted_text(lines, "\n");
}

std::optional<ErrorKind> refusal_of(const Commit& commit) {
  if (commit.reclaimed) return ErrorKind::gap;
  return !commit.parent || commit.boundary ? std::optional{ErrorKind::conflict} : std::nullopt;
}

// Appends a page, joining a block that goes on from the page before.
void append_page(og::Recorder& all, og::Recorder& page, bool continued, std::uint64_t limit) {
  std::size_t changes = 0;
  for (auto& block : page.blocks) {
    changes += block.changes.size();
    if (std::exchange(continued, false)) {
      std::ranges::move(block.changes, std::back_inserter(all.blocks.back().changes));
    } else {
      all.blocks.push_back(std::move(block));
    }
  }
  REQUIRE(changes <= limit);
}

}  // namespace

og::Filter Auditor::random_filter(bool with_ops) {
  og::Filter filter;
  if (world_.one_in(4)) filter.kinds = {world_.one_in(2) ? og::Kind::node : og::Kind::edge};
  while (world_.one_in(3))
    filter.types.insert(world_.pick(world_.pick(world_.history.head("main").schema).names));
  while (with_ops && world_.one_in(3)) filter.ops.insert(static_cast<og::Op>(world_.below(3)));
  return filter;
}

void Auditor::audit_commit(const Commit& commit) {
  og::CommitRequest request{.commit = commit.id,
                            .filter = random_filter(true),
                            .paging = {1 + world_.below(8), world_.one_in(2)}};
  if (world_.one_in(2)) request.filter = {};
  og::Recorder all;
  REQUIRE(refusal_of(commit) == failure_of([&] {
            do {
              og::Recorder page;
              const auto token = og::LocalSource{*world_.graph}.commit_changes(request, page);
              append_page(all, page, request.page_token.has_value(),
                          request.paging.one_page ? request.paging.limit : UINT64_MAX);
              request.page_token = token;
            } while (request.page_token);
          }));
  if (refusal_of(commit)) return;
  const auto& commits = world_.history.commits;
  const og::Commit cause = all.blocks.at(0).cause.value_or(og::Commit{});
  REQUIRE(cause.branch == commit.branch);
  REQUIRE(cause.parent_id == commits[commit.parent.value_or(0)].id);
  REQUIRE(cause.merged_parent_id ==
          (commit.merged ? std::optional{commits[*commit.merged].id} : std::nullopt));
  REQUIRE(actual_text(all.blocks[0]) ==
          expected_text(world_, commits[commit.parent.value_or(0)].state, commit, request.filter));
}

void Auditor::audit_range() {
  const History& history = world_.history;
  const Index from = world_.below(history.commits.size());
  const Index to = world_.one_in(2) ? world_.pick(history.branches).second.head
                                    : world_.below(history.commits.size());
  std::vector<Index> apart;
  std::ranges::set_symmetric_difference(history.chain(from), history.chain(to),
                                        std::back_inserter(apart));
  std::optional<ErrorKind> refusal;
  if (std::ranges::any_of(apart, [&](Index commit) { return history.commits[commit].boundary; }))
    refusal = ErrorKind::conflict;
  if (!history.commits[from].state_kept || !history.commits[to].state_kept)
    refusal = ErrorKind::gap;
  const og::DiffRequest request{.from = history.commits[from].id,
                                .to = history.commits[to].id,
                                .filter = random_filter(true)};
  og::Recorder recorder;
  REQUIRE(refusal == failure_of([&] { og::diff(*world_.graph, request, recorder); }));
  if (!refusal)
    REQUIRE(actual_text(recorder.blocks.at(0)) == expected_text(world_, history.commits[from].state,
                                                                history.commits[to],
                                                                request.filter));
}

void Auditor::audit_entity() {
  const History& history = world_.history;
  const auto& [name, branch] = world_.pick(history.branches);
  const Key key{world_.below(2), fmt::format("n{}", world_.below(7))};
  std::string expected;
  bool complete = true;
  for (const Index index : history.chain(branch.head)) {
    const Commit& commit = history.commits[index];
    if (!commit.parent || commit.boundary ||
        lookup(history.commits[*commit.parent].state, key) == lookup(commit.state, key))
      continue;
    complete &= !commit.reclaimed;
    if (!commit.reclaimed) expected.insert(0, commit.id);
  }
  og::Recorder recorder;
  REQUIRE(complete == og::entity_history(*world_.graph,
                                         {world_.pick(history.head(name).schema[key.first].names),
                                          key.second, name},
                                         recorder));
  std::string actual;
  for (const auto& block : recorder.blocks) actual += block.cause.value_or(og::Commit{}).id;
  REQUIRE(actual == expected);
}

// Follows the feed from commit `at` for as long as it can be read, and moves `at` along.
og::PollResult Auditor::audit_feed(const og::Scope& scope, og::Start start, Index& at, Copy* copy) {
  og::PollRequest request{scope, std::move(start), {1 + world_.below(8), !world_.one_in(4)}};
  og::Recorder all;
  og::PollResult result;
  const auto failure = failure_of([&] {
    while (!result.caught_up) {
      og::Recorder page;
      result = og::LocalSource{*world_.graph}.poll(request, page);
      REQUIRE(result.cursor.has_value() != result.next_page_token.has_value());
      append_page(all, page, request.start.from == og::Start::From::page_token,
                  request.paging.one_page ? request.paging.limit : UINT64_MAX);
      request.start = result.cursor ? og::Start::at_cursor(*result.cursor)
                                    : og::Start{og::Start::From::page_token,
                                                result.next_page_token.value_or("")};
    }
  });

  const History& history = world_.history;
  std::optional<ErrorKind> refusal;
  auto block = all.blocks.begin();
  for (const Index index : history.chain(history.branches.at(scope.branch).head)) {
    const Commit& commit = history.commits[index];
    if (index <= at) continue;
    refusal = refusal_of(commit);
    if (refusal) break;
    REQUIRE(block != all.blocks.end());
    REQUIRE(block->cause.value_or(og::Commit{}).id == commit.id);
    REQUIRE(actual_text(*block) ==
            expected_text(world_, history.commits[at].state, commit, scope.filter));
    for (const Recorded& change : copy != nullptr ? block->changes : std::vector<Recorded>{}) {
      copy->erase({change.type->id, change.id});
      if (change.op != og::Op::remove)
        (*copy)[{change.type->id, change.id}] = image_text(change, true);
    }
    at = index;
    ++block;
  }
  REQUIRE(block == all.blocks.end());
  REQUIRE(failure == refusal);
  return result;
}

Auditor::Follower Auditor::take_baseline(const og::Scope& scope) {
  const Branch& branch = world_.history.branches.at(scope.branch);
  og::Recorder recorder;
  const og::Baseline baseline = og::LocalSource{*world_.graph}.snapshot(scope, recorder);
  REQUIRE(baseline.snapshot_commit_id == world_.history.commits[branch.head].id);
  REQUIRE(actual_text(recorder.blocks.at(0)) ==
          expected_text(world_, {}, world_.history.commits[branch.head], scope.filter));
  Follower follower{scope, branch.lifetime, baseline.resume_cursor, branch.head, {}};
  for (const Recorded& change : recorder.blocks[0].changes)
    follower.copy[{change.type->id, change.id}] = image_text(change, true);
  return follower;
}

// Returns false once the follower's cursor is of no more use.
bool Auditor::audit_follower(Follower& follower) {
  const og::Start start = og::Start::at_cursor(follower.cursor);
  const auto branch = world_.history.branches.find(follower.scope.branch);
  if (branch == world_.history.branches.end() || branch->second.lifetime != follower.lifetime) {
    og::Recorder ignored;
    const bool gone = branch == world_.history.branches.end();
    REQUIRE(failure_of([&] {
              og::LocalSource{*world_.graph}.poll({follower.scope, start}, ignored);
            }) == (gone ? ErrorKind::not_found : ErrorKind::rejected_position));
    return gone && !world_.one_in(10);
  }
  const og::PollResult result = audit_feed(follower.scope, start, follower.at, &follower.copy);
  if (!result.caught_up) return false;
  REQUIRE(follower.copy == take_baseline(follower.scope).copy);
  follower.cursor = result.cursor.value_or("");
  return true;
}

void Auditor::audit() {
  const History& history = world_.history;
  for (const auto& [name, branch] : history.branches) {
    INFO("branch " << name);
    og::Recorder recorder;
    og::export_graph(*world_.graph, {.branch = name}, recorder);
    REQUIRE(actual_text(recorder.blocks.at(0)) ==
            expected_text(world_, {}, history.commits[branch.head], {}));
    std::uint64_t counted = 0;
    for (const auto& type : og::take_census(*world_.graph, name).types) counted += type.entities;
    REQUIRE(counted == history.commits[branch.head].state.size());
    Index at = world_.pick(history.chain(branch.head));
    audit_feed({name, random_filter(true)},
               og::Start::parse(at == 0 ? "beginning" : "after:" + history.commits[at].id), at,
               nullptr);
  }
  for (const Commit& commit : history.commits) audit_commit(commit);
  for (int round = 0; round < 3; ++round) audit_range();
  audit_entity();
  std::erase_if(followers_,
                [&](Follower& follower) { return world_.one_in(3) && !audit_follower(follower); });
  if (followers_.size() < 6)
    followers_.push_back(
        take_baseline({world_.pick(history.branches).first, random_filter(false)}));
  if (world_.one_in(5)) REQUIRE(og::verify_journal(*world_.graph).problem.value_or("") == "");
}

}  // namespace model
