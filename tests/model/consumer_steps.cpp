// The consumers that the store knows, and that its cleanups spare.

#include <doctest/doctest.h>

#include <algorithm>

#include "lib/upkeep/consumer_records.hpp"
#include "omnigraph/consume.hpp"
#include "tests/model/steps.hpp"

namespace model {
namespace {

/// Notes the commit of each block and baseline.
struct CommitNoter : og::CursorFileSink {
  using CursorFileSink::CursorFileSink;
  void begin_block(const og::Block& block) override {
    (block.snapshot ? baselines : blocks).push_back(block.cause.value_or(og::Commit{}).id);
  }
  void change(const og::Change& /*change*/) override {}

  std::vector<std::string> baselines;
  std::vector<std::string> blocks;
};

bool can_go_on(const History& history, const KnownConsumer& consumer) {
  const auto branch = history.branches.find(consumer.branch);
  return branch != history.branches.end() && branch->second.lifetime == consumer.lifetime;
}

std::vector<Index> unread_by(const History& history, const KnownConsumer& consumer) {
  if (!can_go_on(history, consumer)) return {};
  std::vector<Index> chain = history.chain(history.branches.at(consumer.branch).head);
  std::erase_if(chain, [&](Index commit) { return commit <= consumer.position; });
  return chain;
}

bool has_gap(const History& history, const std::vector<Index>& unread) {
  return std::ranges::any_of(unread, [&](Index at) { return history.commits[at].reclaimed; });
}

void run_consumer(World& world, const std::string& name) {
  const History& history = world.history;
  const auto known = world.consumers.find(name);
  const bool anew = known == world.consumers.end() || !can_go_on(history, known->second) ||
                    has_gap(history, unread_by(history, known->second));
  const std::string branch = anew ? world.any_branch() : known->second.branch;
  const og::Scope scope{branch, {.schema_changes = og::SchemaChanges::all}};
  const std::size_t most = 1 + world.below(8);

  og::LocalSource source{*world.graph};
  og::RecordKeeper record{*world.graph, og::ConsumerPlace::of_path(name), scope};
  CommitNoter sink{name};
  og::Consumer{source, {.scope = scope, .rebaseline = anew, .max_commits = most, .record = &record}}
      .drain(sink);
  if (anew) {
    const Branch& read = history.branches.at(branch);
    REQUIRE(sink.baselines == std::vector{history.commits[read.head].id});
    world.consumers[name] = {branch, read.lifetime, read.head};
    return;
  }
  std::vector<std::string> owed;
  for (const Index commit : unread_by(history, known->second)) {
    if (owed.size() == most) break;
    owed.push_back(history.commits[commit].id);
    known->second.position = commit;
  }
  REQUIRE(sink.baselines.empty());
  REQUIRE(sink.blocks == owed);
}

}  // namespace

std::set<Index> unread_commits(const World& world) {
  std::set<Index> all;
  for (const auto& [name, consumer] : world.consumers) {
    const std::vector<Index> unread = unread_by(world.history, consumer);
    all.insert(unread.begin(), unread.end());
  }
  return all;
}

void tend_consumers(World& world) {
  using Status = og::ConsumerStatus::State;
  const std::string name =
      og::ConsumerPlace::of_path(world.graph.folder / (world.one_in(2) ? "a.cursor" : "b.cursor"))
          .name;
  if (world.one_in(5)) {
    REQUIRE(og::forget_consumer(*world.graph, name) == (world.consumers.erase(name) > 0));
  } else {
    run_consumer(world, name);
  }
  const auto listed = og::known_consumers(*world.graph);
  REQUIRE(listed.size() == world.consumers.size());
  for (const og::ConsumerStatus& status : listed) {
    const KnownConsumer& consumer = world.consumers.at(status.name);
    const std::vector<Index> unread = unread_by(world.history, consumer);
    REQUIRE(status.lag.commits_behind == unread.size());
    REQUIRE(status.state() == (!can_go_on(world.history, consumer) ? Status::rejected
                               : has_gap(world.history, unread)    ? Status::gap
                                                                   : Status::ok));
  }
}

}  // namespace model
