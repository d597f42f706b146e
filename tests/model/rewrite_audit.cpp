#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tests/model/blocks.hpp"
#include "tests/model/reader.hpp"
#include "tests/model/rewrites.hpp"

namespace model {
namespace {

using og::ErrorKind;

class RewriteAudit {
 public:
  RewriteAudit(World& world, const Mending& mending, const og::Path& path)
      : world_{world}, history_{world.history}, mending_{mending}, graph_{path}, source_{graph_} {}

  void run() {
    REQUIRE(og::verify_journal(graph_).problem.value_or("") == "");
    for (Index index = root; index < history_.commits.size(); ++index) {
      CAPTURE(index);
      if (mending_.dropped.contains(index)) {
        Verdict{{ErrorKind::not_found}}.check([&] { source_.find_commit(id_of(index), "main"); });
        continue;
      }
      audit_graph(index);
      if (index != root) audit_commit(index);
    }
    for (const auto& [name, branch] : history_.branches)
      REQUIRE(source_.find_commit("HEAD", name).id == id_of(kept(branch.head)));
    for (const auto& [name, index] : history_.tags)
      REQUIRE(source_.find_commit(name, "main").id == id_of(index));
    for (int left = 10; left > 0; --left)
      audit_diff(world_.pick(graphs_).first, world_.pick(graphs_).first);
  }

 private:
  [[nodiscard]] Index kept(Index index) const {
    while (mending_.dropped.contains(index)) index = history_.commits[index].parent;
    return index;
  }

  std::string id_of(Index index) {
    if (index != root) return history_.commits[index].id;
    const auto commits = std::ranges::count_if(history_.chain(history_.branches.at("main").head),
                                               [&](Index one) { return kept(one) == one; });
    return source_.find_commit(fmt::format("HEAD~{}", commits - 1), "main").id;
  }

  // The rule itself.
  void audit_graph(Index index) {
    const Commit& commit = history_.commits[index];
    og::Recorder exported;
    Verdict verdict;
    verdict.refuse_if(!commit.state_kept, ErrorKind::gap);
    if (verdict.check([&] { og::export_graph(graph_, {.at = id_of(index)}, exported); })) return;
    const RecordedBlock& block = graphs_[index] = exported.blocks.at(0);
    std::vector<std::string> lines;
    bool k_first = false;
    for (const auto& change : block.changes) {
      const og::Type& type = *change.type;
      lines.push_back(described_row(type.name, change.id, row_of(type, change.after)));
      if (type.kind == og::Kind::node && type.key.size() == 2)
        k_first = type.key[0] == type.slot_of("k");
    }
    std::ranges::sort(lines);
    const auto expected =
        mending_.lines_of(history_, mending_.applied_to(commit.state).value_or(State{}), k_first);
    REQUIRE(fmt::format("{}", fmt::join(lines, "\n")) ==
            fmt::format("{}", fmt::join(expected, "\n")));
  }

  void audit_commit(Index index) {
    const Commit& commit = history_.commits[index];
    const og::Commit old = og::LocalSource{*world_.graph}.find_commit(commit.id, "main");
    const og::Commit now = source_.find_commit(commit.id, "main");
    REQUIRE(std::tie(now.branch, now.created_at, now.merged_parent_id) ==
            std::tie(old.branch, old.created_at, old.merged_parent_id));
    REQUIRE(now.parent_id == id_of(kept(commit.parent)));

    og::Recorder page;
    Verdict verdict;
    verdict.refuse_if(commit.reclaimed, ErrorKind::gap);
    // The steps of a hard drop outlast a cleanup, if the rewrite has left it as it was.
    if (commit.hard_drop) std::swap(verdict.refusals, verdict.tolerated);
    if (verdict.check(
            [&] { source_.commit_changes({.commit = commit.id, .filter = everything_}, page); }))
      return;
    const RecordedBlock& block = page.blocks.at(0);
    if (!graphs_.contains(kept(commit.parent))) {
      REQUIRE(block.changes.empty());
      world_.saw("rewrite: of a hard drop");
      return;
    }
    require_leads(block, kept(commit.parent), index);
    require_no_row_goes_and_comes(block, commit.state.schema);
    if (kept(commit.parent) != commit.parent && !block.schema_changes.empty())
      world_.saw("rewrite: steps across a dropped commit");
  }

  void require_leads(const RecordedBlock& block, Index from, Index to) {
    for (const auto& change : block.changes)
      REQUIRE((change.op != og::Op::update || change.before != change.after));
    Reader reader{graphs_.at(from)};
    reader.apply(block);
    reader.require_holds(Reader{graphs_.at(to)});
  }

  void require_no_row_goes_and_comes(const RecordedBlock& block, const Schema& schema) {
    if (!mending_.keyless || !schema.contains(*mending_.keyless)) return;
    const Type& type = schema.at(*mending_.keyless);
    if (!type.ends || !type.keyed) return;
    std::set<std::string> gone;
    for (const og::Op op : {og::Op::remove, og::Op::insert}) {
      for (const auto& change : block.changes) {
        if (change.type->name != type.name() || change.op != op) continue;
        if (op == og::Op::remove) gone.insert(change.before);
        if (op == og::Op::insert) REQUIRE(!gone.contains(change.after));
      }
    }
  }

  void audit_diff(Index from, Index to) {
    CAPTURE(from);
    CAPTURE(to);
    if (!descends(history_.commits[to], history_.commits[from])) return;
    og::Recorder page;
    const auto error = Verdict{.tolerated = {ErrorKind::bad_request}}.check([&] {
      source_.diff_page({.from = id_of(from), .to = id_of(to), .filter = everything_}, page);
    });
    if (error) {
      REQUIRE(std::string_view{error->what()}.find("rounded") != std::string_view::npos);
    } else {
      require_leads(page.blocks.at(0), from, to);
    }
  }

  World& world_;
  const History& history_;
  const Mending& mending_;
  og::Graph graph_;
  og::LocalSource source_;
  og::Filter everything_{.schema_changes = og::SchemaChanges::all};
  std::map<Index, RecordedBlock> graphs_;  ///< Those that are readable, as exported.
};

Verdict verdict_on_rewrite(const History& history, const Mending& mending) {
  Verdict verdict;
  for (Index index = root; index < history.commits.size(); ++index) {
    const Commit& commit = history.commits[index];
    if (mending.dropped.contains(index)) {
      verdict.refuse_if(!Mending::may_drop(history, index), ErrorKind::bad_request);
    } else if (!mending.applied_to(commit.state)) {
      // The model does not know which graphs cleanup has kept for merges alone.
      (commit.state_kept ? verdict.refusals : verdict.tolerated).insert(ErrorKind::bad_request);
    }
  }
  return verdict;
}

}  // namespace

void audit_rewrite(World& world) {
  const Mending mending = Mending::random(world);
  og::RewriteRequest request = mending.request(world.history);
  const std::string flags = fmt::format("drop {} omit {} column {} key {} no-key {} forget {}",
                                        mending.dropped, request.omitted, request.columns,
                                        request.keys, request.no_keys, request.forgotten);
  CAPTURE(flags);
  if (mending.dropped.empty() && !mending.omitted && !mending.as_text && !mending.key &&
      !mending.keyless && !mending.forgotten) {
    return;
  }
  const og::test::TempFolder folder;
  request.out = folder / "new.omni";
  bool rounds = false;
  const auto error = verdict_on_rewrite(world.history, mending).check([&] {
    try {
      og::rewrite_store(world.graph.folder / "graph.omni", request);
    } catch (const og::Error& refusal) {
      // A dropped commit may be what made room for the next one's conversion.
      rounds = !mending.dropped.empty() &&
               std::string_view{refusal.what()}.find("rounded") != std::string_view::npos;
      if (!rounds || !verdict_on_rewrite(world.history, mending).refusals.empty()) throw;
    }
  });
  REQUIRE(std::filesystem::exists(request.out) == (!error && !rounds));
  if (error || rounds) {
    world.saw("rewrite refused");
    return;
  }
  RewriteAudit{world, mending, request.out}.run();
  if (mending.key) world.saw("rewrite: a new key");
  if (mending.keyless) world.saw("rewrite: no key");
  if (mending.as_text) world.saw("rewrite: another type");
  if (mending.omitted) world.saw("rewrite: a column omitted");
  if (mending.forgotten) world.saw("rewrite: an entity forgotten");
  if (!std::ranges::all_of(world.history.commits, &Commit::state_kept))
    world.saw("rewrite: with gaps");
}

}  // namespace model
