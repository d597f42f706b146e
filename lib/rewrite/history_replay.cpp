#include "lib/rewrite/history_replay.hpp"

#include <fmt/format.h>

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "lib/journal/chain.hpp"
#include "lib/rewrite/commit_replay.hpp"
#include "lib/rewrite/dropped_commits.hpp"
#include "lib/rewrite/mended_schema.hpp"
#include "lib/rewrite/remembered.hpp"
#include "lib/state/former_graphs.hpp"
#include "lib/text/strings.hpp"
#include "lib/upkeep/sweep.hpp"
#include "lib/write/create.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::rewriting {
namespace {

using store::CommitRow;
using store::Retention;
using store::Seq;

/// Goes through the old journal, which has all that ever happened in its order.
class HistoryReplay {
 public:
  HistoryReplay(Reading& source, Writing& target, const RewriteRequest& request)
      : source_{source},
        target_{target},
        request_{request},
        dropped_{dropped_commits(source, request)},
        choices_{choices_of(source, request)},
        remembered_{source, choices_, dropped_} {}

  void run() {
    number_commits();
    copy_branches_and_tags();
    const JournalEvent head = source_.last_event();
    append_event(target_.db(), {.kind = std::string{revocation_kind},
                                .tool = "rewrite",
                                .actor = checked_label(request_.actor, "actor"),
                                .witness = fmt::format("{}:{}", head.seq, head.hash)});
    std::int64_t seq = 0;
    source_.scan_events(0, [&](const JournalEvent& event) {
      if (event.kind == mutation_kind) {
        replay(source_.commit_at(Seq{++seq}), event.tool);
      } else {
        copy_event(event);
      }
      return !misfits_.full();
    });
    misfits_.throw_if_any();
    remembered_.save(target_, replaced_commit_ids());
    reclaim(target_, [&](Seq now) { return retention_[index(now)]; });
    remember_former_graph(target_, source_);
    choices_.warn_of_rounding();
    warn_of_new_ends(*mapping_of(source_.commit_at(fate(source_.main_head().seq).kept).catalog));
  }

 private:
  /// What becomes of an old commit. A dropped one has the entry of its parent.
  struct Fate {
    Seq kept = Seq::none;     ///< The old commit itself, or the last before it that stays.
    Seq now = Seq::none;      ///< The number of that one in the new graph.
    Seq content = Seq::none;  ///< The old commit whose entities the new graph has there.
  };

  static std::size_t index(Seq seq) { return static_cast<std::size_t>(seq); }
  Fate& fate(Seq old) { return fates_.at(index(old)); }

  // Where cleanup has left no graph, the new commit changes no entity, and the next readable one
  // makes up for that. A hard drop must keep its own changes, so its parent is read all the same,
  // as far as the drop has left it.
  void number_commits() {
    fates_.resize(1);
    retention_.resize(1);
    source_.scan_all_commits([&](const CommitRow& commit) {
      if (dropped_.contains(commit.seq)) {
        fates_.push_back(Fate{fate(commit.parent)});
        return;
      }
      if (!commit.reclaimed()) fate(commit.parent).content = fate(commit.parent).kept;
      const bool readable = commit.retention != Retention::record;
      fates_.push_back({commit.seq, static_cast<Seq>(retention_.size()),
                        readable ? commit.seq : fate(commit.parent).content});
      retention_.push_back(commit.retention);
    });
  }

  // Each keeps its lane, and begins with its head at its fork.
  void copy_branches_and_tags() {
    for (store::Branch branch : source_.all_branches()) {
      branch.fork = fate(branch.fork).now;
      branch.head = std::max(branch.fork, Seq::root);
      store::insert_branch(target_.db(), branch);
    }
    for (store::TagRow tag : source_.all_tags()) {
      tag.seq = fate(tag.seq).now;
      store::insert_tag(target_.db(), tag);
    }
  }

  void copy_event(JournalEvent event) {
    // A tag of the root names the new one.
    const std::string of_root = tag_witness("", source_.identity());
    if (const std::string witness = event.witness.value_or("");
        event.kind == tag_kind && witness.ends_with(of_root)) {
      event.witness =
          tag_witness(witness.substr(0, witness.size() - of_root.size()), target_.identity());
    }
    append_event(target_.db(), std::move(event));
  }

  void replay(const CommitRow& commit, const std::string& tool) {
    activity::throw_if_interrupted();
    if (request_.on_commit) request_.on_commit(index(commit.seq) - 1, fates_.size() - 1);
    if (commit.seq == Seq::root) {
      replay_root(commit);
    } else if (!dropped_.contains(commit.seq)) {
      replay_commit(commit, tool);
    }
  }

  void replay_root(const CommitRow& root) {
    const Catalog none;
    const MendedSchema schema =
        mend_schema(*source_.catalog(Seq::root), choices_, {none, none}).value_or(MendedSchema{});
    write_root(target_.db(), schema.source, schema.lineages, root.created_at);
    add_catalog(Seq::root, Seq::root);
  }

  void replay_commit(const CommitRow& commit, const std::string& tool) {
    const Fate parent = fate(commit.parent);
    misfits_.begin(commit, parent.content);
    Write write{target_, commit, tool};
    if (commit.merged_parent_id)
      write.set_merged_parent(target_.commit_at(fate(commit.merged).now));
    carry_schema(write, commit);

    const bool has_entities = fate(commit.seq).content == commit.seq;
    if (has_entities) {
      const CommitRow earlier = source_.commit_at(parent.content);
      const auto schema_before = mapping_of(earlier.catalog);
      const auto schema_after = mapping_of(commit.catalog);
      MendedState before{source_, earlier, *schema_before};
      MendedState after{source_, commit, *schema_after};
      TouchedEntities touched{source_};
      touched.add_between(earlier, commit);
      put_changes({write, before, after, touched, row_ids_, misfits_});
    }
    write.finish();
    // Once a misfit is left out, a broken rule may be only a result of that.
    if (!has_entities || misfits_.any()) return;
    // The parent of a hard drop lacks the erased values, which its own schema may require.
    const bool lacks_values = commit.retention == Retention::record && commit.changes_schema;
    write.problems().each([&](const Problems::Entry& problem) {
      if (!lacks_values || problem.kind != "value_constraint_violation")
        misfits_.add(problem.message);
      return true;
    });
  }

  void carry_schema(Write& write, const CommitRow& commit) {
    try {
      if (const auto known = catalogs_.find(commit.catalog); known != catalogs_.end()) {
        if (known->second != write.parent().catalog) write.take_schema(known->second);
        return;
      }
      const CommitRow parent = source_.commit_at(fate(commit.parent).kept);
      const auto before = mapping_of(parent.catalog);
      auto schema = mend_schema(*source_.catalog(commit.catalog), choices_,
                                {before->old(), before->now(), parent.seq != commit.parent,
                                 parent.catalog != commit.parent_catalog});
      if (schema) write.set_schema(std::move(schema->source), schema->lineages);
      add_catalog(commit.catalog, schema ? write.seq() : write.parent().catalog);
    } catch (Error& error) {
      if (error.kind != ErrorKind::bad_request) throw;
      misfits_.throw_if_any();
      error.more.push_back(fmt::format("that is in the schema of commit {}", commit.id));
      throw;
    }
  }

  void add_catalog(Seq old, Seq now) {
    catalogs_[old] = now;
    remembered_.note(*mapping_of(old));
  }

  std::shared_ptr<const SchemaMapping> mapping_of(Seq old_catalog) {
    if (const auto found = mappings_.find(old_catalog); found != mappings_.end())
      return found->second;
    if (constexpr std::size_t most_cached = 16; mappings_.size() >= most_cached) mappings_.clear();
    return mappings_[old_catalog] = std::make_shared<SchemaMapping>(
               source_.catalog(old_catalog), target_.catalog(catalogs_.at(old_catalog)), choices_);
  }

  // A dropped commit stands for the one that its changes went into, or else for the new head.
  std::map<std::string, std::string> replaced_commit_ids() {
    std::map<std::string, std::string> ids{{source_.identity(), target_.identity()}};
    for (const Seq seq : dropped_)
      ids[source_.commit_at(seq).id] = target_.commit_at(fate(seq).now).id;
    source_.scan_all_commits([&](const CommitRow& commit) {
      for (Seq seq = commit.parent; !dropped_.contains(commit.seq) && dropped_.contains(seq);) {
        const CommitRow folded = source_.commit_at(seq);
        ids[folded.id] = commit.id;
        seq = folded.parent;
      }
    });
    return ids;
  }

  static void warn_of_new_ends(const SchemaMapping& schema) {
    for (const Type* edge : schema.now().change_order()) {
      if (edge->kind != Kind::edge) continue;
      for (const TypeNumber number : std::set{edge->from_type, edge->to_type}) {
        if (!schema.at(number).changes_ids) continue;
        const Type& node = *schema.at(number).now;
        std::vector<std::string> names = node.key_names();
        for (std::string& name : names) name = spelled_name(name);
        warn(fmt::format(
            "from now on, the file of {} must name each {} by its new key: {}", edge->name,
            node.name,
            names.size() == 1 ? names[0] : "the JSON array [" + joined(names, ", ") + "]"));
      }
    }
  }

  Reading& source_;
  Writing& target_;
  const RewriteRequest& request_;
  std::set<Seq> dropped_;
  Choices choices_;
  Remembered remembered_;

  std::vector<Fate> fates_;           ///< By old seq.
  std::vector<Retention> retention_;  ///< By new seq.
  std::map<Seq, Seq> catalogs_;       ///< From old to new. Several may have become one.
  std::map<Seq, std::shared_ptr<const SchemaMapping>> mappings_;
  RowIds row_ids_;
  Misfits misfits_;
};

}  // namespace

void replay_history(Reading& source, Writing& target, const RewriteRequest& request) {
  HistoryReplay{source, target, request}.run();
}

}  // namespace omnigraph::rewriting
