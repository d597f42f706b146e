#include "tests/model/auditor.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "tests/model/entity_audit.hpp"
#include "tests/model/replica.hpp"

namespace model {
namespace {

using og::ErrorKind;

og::Paging random_paging(World& world) {
  return {1 + world.below(8), world.one_in(2)};
}

// Appends a page, joining a block that goes on from the page before.
void append_page(og::Recorder& all, og::Recorder& page, bool continued, const og::Paging& paging) {
  std::size_t changes = 0;
  for (auto& block : page.blocks) {
    changes += block.changes.size();
    if (std::exchange(continued, false)) {
      REQUIRE(block.schema_changes.empty());
      std::ranges::move(block.changes, std::back_inserter(all.blocks.back().changes));
    } else {
      all.blocks.push_back(std::move(block));
    }
  }
  REQUIRE((changes <= paging.limit || !paging.one_page));
}

template <class Request, class Read>
RecordedBlock whole_block(Request request, Read read) {
  og::Recorder all;
  do {
    og::Recorder page;
    const auto token = read(request, page);
    append_page(all, page, request.page_token.has_value(), request.paging);
    request.page_token = token;
  } while (request.page_token);
  REQUIRE(all.blocks.size() == 1);
  return all.blocks[0];
}

Verdict verdict_on(const History& history, Index index, const Lens& lens) {
  const Commit& commit = history.commits[index];
  if (commit.reclaimed) return {{ErrorKind::gap}};
  Verdict verdict;
  verdict.refuse_if(index == root || history.stops(commit, lens.follows()), ErrorKind::conflict);
  return verdict;
}

void require_commit(World& world, const RecordedBlock& block, const Lens& lens, Index index) {
  const auto& commits = world.history.commits;
  const Commit& commit = commits[index];
  const og::Commit cause = block.cause.value_or(og::Commit{});
  REQUIRE(cause.id == commit.id);
  REQUIRE(cause.branch == commit.branch);
  REQUIRE(cause.parent_id == commits[commit.parent].id);
  REQUIRE(cause.merged_parent_id.value_or("") == (commit.merged ? commits[*commit.merged].id : ""));
  require_block(block, lens, commits[commit.parent].state, commit.state);
  if (world.history.stops(commit, Follows::none))
    world.saw(lens.follows() == Follows::all ? "boundary carried" : "boundary carried unasked");
}

}  // namespace

void Auditor::read_either(const std::function<void(og::FeedSource&)>& read) {
  og::LocalSource local{*world_.graph};
  const bool remote = world_.one_in(3) && server_.client() != nullptr;
  CAPTURE(remote);
  read(remote ? *server_.client() : local);
}

void Auditor::audit_graph(Index index, const std::string& name) {
  const Commit& commit = world_.history.commits[index];
  CAPTURE(index);
  og::Recorder exported;
  Verdict verdict;
  verdict.refuse_if(!commit.state_kept, ErrorKind::gap);
  if (!verdict.check([&] { og::export_graph(*world_.graph, {.at = name}, exported); }))
    require_snapshot(exported.blocks.at(0), {}, commit.state);
}

void Auditor::audit_commit(Index index) {
  CAPTURE(index);
  const Commit& commit = world_.history.commits[index];
  const Lens lens = random_lens(world_, commit.state.schema);
  const og::CommitRequest request{
      .commit = commit.id, .filter = lens.filter, .paging = random_paging(world_)};
  Verdict verdict = verdict_on(world_.history, index, lens);
  // The steps of a hard drop outlast a cleanup, though not a rewrite.
  if (commit.reclaimed && commit.hard_drop && lens.follows() == Follows::all)
    std::swap(verdict.refusals, verdict.tolerated);
  read_either([&](og::FeedSource& source) {
    verdict.check([&] {
      const auto read = [&](const auto& one, auto& page) {
        return source.commit_changes(one, page);
      };
      require_commit(world_, whole_block(request, read), lens, index);
    });
  });
}

void Auditor::audit_range() {
  const History& history = world_.history;
  const auto any_commit = [&] {
    Index index = world_.below(history.commits.size());
    while (!history.commits[index].state_kept && !world_.one_in(30))
      index = world_.below(history.commits.size());
    return index;
  };
  const Index first = any_commit();
  const Index last = world_.one_in(2) ? world_.pick(history.branches).second.head : any_commit();
  CAPTURE(first);
  CAPTURE(last);
  const Commit& from = history.commits[first];
  const Commit& to = history.commits[last];
  const bool backwards = !descends(to, from);
  const Commit& older = backwards ? to : from;
  const Commit& newer = backwards ? from : to;
  const Lens lens = random_lens(world_, newer.state.schema);
  Verdict verdict;
  verdict.refuse_if(!from.state_kept || !to.state_kept, ErrorKind::gap);
  if (descends(newer, older)) {
    for (std::size_t age = older.schema_line.size(); age < newer.schema_line.size(); ++age) {
      verdict.refuse_if(history.stops(history.commits[newer.schema_line[age]], lens.follows()),
                        ErrorKind::conflict);
    }
    const bool rounds = lens.seen(older.state).in(newer.state.schema).rounds();
    verdict.refuse_if(rounds && !backwards, ErrorKind::bad_request);
    if (rounds) verdict.tolerated.insert(ErrorKind::bad_request);
  } else {
    // Whether or not the names in the filter are known.
    verdict.refusals.insert({ErrorKind::conflict, ErrorKind::bad_request});
  }
  const og::DiffRequest request{
      .from = from.id, .to = to.id, .filter = lens.filter, .paging = random_paging(world_)};
  read_either([&](og::FeedSource& source) {
    verdict.check([&] {
      const auto read = [&](const auto& one, auto& page) { return source.diff_page(one, page); };
      const RecordedBlock block = whole_block(request, read);
      require_block(block, lens, from.state, to.state, backwards);
      if (!block.schema_changes.empty())
        world_.saw(backwards ? "diff back across steps" : "diff across steps");
    });
  });
}

Auditor::Follower Auditor::new_follower() {
  const History& history = world_.history;
  const auto [name, branch] = world_.pick(history.branches);
  const Commit& head = history.commits[branch.head];
  Follower follower{name, branch.lifetime, random_lens(world_, head.state.schema), {}, branch.head};
  if (!follower.lens.filter.ops.empty() || world_.one_in(3)) {
    follower.at = world_.pick(history.chain(branch.head));
    follower.start = og::Start::parse(
        follower.at == root ? "beginning" : "after:" + history.commits[follower.at].id);
    return follower;
  }
  read_either([&](og::FeedSource& source) {
    og::Recorder snapshot;
    const og::Baseline baseline =
        source.snapshot({follower.branch, follower.lens.filter}, snapshot);
    REQUIRE(baseline.snapshot_commit_id == head.id);
    require_snapshot(snapshot.blocks.at(0), follower.lens, head.state);
    follower.start = og::Start::at_cursor(baseline.resume_cursor);
  });
  return follower;
}

bool Auditor::follow(Follower& follower) {
  const History& history = world_.history;
  CAPTURE(follower.branch);
  CAPTURE(follower.at);
  const auto branch = history.branches.find(follower.branch);
  std::vector<Index> due;
  Verdict verdict;
  if (branch == history.branches.end() || branch->second.lifetime != follower.lifetime) {
    // A new branch of that name need not know the names in the filter.
    verdict.refusals = {ErrorKind::not_found, ErrorKind::rejected_position, ErrorKind::bad_request};
  } else {
    for (const Index index : history.chain(branch->second.head)) {
      if (index <= follower.at) continue;
      verdict = verdict_on(history, index, follower.lens);
      if (!verdict.refusals.empty()) break;
      due.push_back(index);
    }
  }

  og::PollRequest request{
      {follower.branch, follower.lens.filter}, follower.start, random_paging(world_)};
  og::Recorder all;
  read_either([&](og::FeedSource& source) {
    verdict.check([&] {
      for (og::PollResult result; !result.caught_up;) {
        og::Recorder page;
        result = source.poll(request, page);
        REQUIRE(result.cursor.has_value() != result.next_page_token.has_value());
        append_page(all, page, request.start.from == og::Start::From::page_token, request.paging);
        request.start = result.cursor ? og::Start::at_cursor(*result.cursor)
                                      : og::Start{og::Start::From::page_token,
                                                  result.next_page_token.value_or("")};
      }
    });
  });
  REQUIRE(all.blocks.size() == due.size());
  for (std::size_t i = 0; i < due.size(); ++i)
    require_commit(world_, all.blocks[i], follower.lens, follower.at = due[i]);
  follower.start = request.start;
  return verdict.refusals.empty();
}

// Only a gap may cost it a baseline.
void Auditor::audit_replica() {
  const History& history = world_.history;
  const og::Path file = world_.graph.folder / "replica.db";
  const Index head = history.branches.at("main").head;
  bool needs_baseline = !std::filesystem::exists(file);
  bool has_steps = false;
  for (const Index index : history.chain(head)) {
    needs_baseline |= index > replica_at_ && history.commits[index].reclaimed;
    has_steps |= index > replica_at_ && history.stops(history.commits[index], Follows::none);
  }
  CAPTURE(replica_at_);
  const og::Filter filter{.schema_changes = og::SchemaChanges::all};
  read_either([&](og::FeedSource& source) {
    og::Consumer consumer{source,
                          {.scope = {"main", filter},
                           .on_gap = og::ConsumerOptions::OnGap::baseline,
                           .on_resync = [](const std::string&) {}}};
    consumer.drain(*og::make_sqlite_sink(file, {.filter = filter}));
    REQUIRE((consumer.totals().baselines > 0) == needs_baseline);
  });
  require_replica(file, history.commits[head].state);
  replica_at_ = head;
  if (has_steps && !needs_baseline) world_.saw("replica altered");
}

void Auditor::audit() {
  const History& history = world_.history;
  for (; audited_ < history.commits.size(); ++audited_) audit_commit(audited_);
  audit_commit(world_.below(history.commits.size()));
  for (const auto& [name, branch] : history.branches) audit_graph(branch.head, name);
  if (!history.tags.empty()) {
    const auto [name, index] = world_.pick(history.tags);
    audit_graph(index, name);
    if (history.commits[index].reclaimed) world_.saw("tag read after a cleanup");
  }
  audit_range();
  audit_range();
  audit_entity(world_);
  std::erase_if(followers_, [&](Follower& one) { return world_.one_in(3) && !follow(one); });
  if (Follower fresh = new_follower(); follow(fresh) && followers_.size() < 5)
    followers_.push_back(fresh);
  if (world_.one_in(4)) audit_replica();
  if (world_.one_in(10)) REQUIRE(og::verify_journal(*world_.graph).problem.value_or("") == "");
}

void Auditor::audit_everything() {
  const History& history = world_.history;
  for (Index index = root; index < history.commits.size(); ++index) {
    audit_commit(index);
    audit_graph(index, history.commits[index].id);
  }
  audit_replica();
  REQUIRE(og::verify_journal(*world_.graph).problem.value_or("") == "");
}

}  // namespace model
