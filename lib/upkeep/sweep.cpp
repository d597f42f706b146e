#include "lib/upkeep/sweep.hpp"

#include <algorithm>
#include <map>

#include "lib/journal/chain.hpp"
#include "lib/state/reclaimed_ids.hpp"
#include "lib/state/state.hpp"
#include "lib/upkeep/dead_versions.hpp"
#include "lib/upkeep/log_editor.hpp"
#include "lib/value/index_hash.hpp"
#include "store/index/holders.hpp"
#include "store/index/live_sets.hpp"
#include "store/index/lookups.hpp"

namespace omnigraph {
namespace {

using store::Seq;

/// Takes dead versions and the before images of reclaimed commits out of the log and the indexes.
class LogSweep {
 public:
  LogSweep(Reading& tx, RetentionPlan& plan, bool for_real, const Catalog* shape)
      : tx_{tx},
        db_{tx.db()},
        plan_{plan},
        for_real_{for_real},
        shape_{shape},
        has_lookups_{store::any_lookups(db_)},
        dead_set_{find_dead_versions(tx, plan)},
        dead_{dead_set_.words()},
        editor_{db_, for_real} {}

  /// Returns the bytes of ids and images that go.
  std::uint64_t run() {
    activity::begin("reclaiming changes");
    const LogEditor::Edit edit = [this](store::LogRecord& record, std::string& scratch) {
      return thin(record, scratch);
    };
    for (const CommitRetention& commit : plan_.commits()) {
      if ((commit.newly_reclaimed() && commit.has_before_images) ||
          (shape_ != nullptr && commit.reclaimed())) {
        editor_.edit_commit(commit.seq, edit);
        continue;
      }
      // One dead entity of a large load costs one chunk.
      for (std::optional from = store::position_of(commit.seq, 0); from;) {
        const auto dead = store::first_from(dead_, *from);
        if (!dead || store::seq_of(*dead) != commit.seq) break;
        from = editor_.edit_chunk(*dead, edit);
      }
    }
    editor_.finish();
    if (!for_real_) return bytes_;
    for (const auto& [type, ids] : reclaimed_ids_) ids.save(db_);
    erase_dead_holders(tx_, plan_);
    store::erase_stale_live_sets(db_);
    store::erase_degrees(db_);
    return bytes_;
  }

 private:
  bool thin(store::LogRecord& record, std::string& scratch) {
    bytes_ += record.id.size() + record.before.size() + record.after.size();
    if (store::first_from(dead_, record.position) == record.position) {
      if (for_real_) unindex(record);
      return false;
    }
    record.before = {};
    if (shape_ != nullptr)
      record.after = live_image(shape_->at(record.type), record.after, scratch);
    bytes_ -= record.id.size() + record.after.size();
    return true;
  }

  void unindex(const store::LogRecord& record) {
    store::erase_version(db_, record);
    if (record.op == Op::remove)
      reclaimed_ids_.try_emplace(record.type, tx_, record.type).first->second.add(record.id);
    if (!has_lookups_) return;
    const auto catalog = tx_.catalog(plan_.at(store::seq_of(record.position)).catalog);
    for (const std::int64_t hash : lookup_hashes(catalog->at(record.type), record.after))
      store::erase_lookup(db_, {hash, record.position});
  }

  Reading& tx_;
  store::Database& db_;
  RetentionPlan& plan_;
  bool for_real_;
  const Catalog* shape_;
  bool has_lookups_;
  store::PositionSet dead_set_;
  store::PositionSet::Words dead_;  ///< Those that the sweep has not passed yet.
  LogEditor editor_;
  std::map<TypeNumber, ReclaimedIds> reclaimed_ids_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

CleanupResult sweep(Reading& tx, bool for_real, RetentionPlan& plan, const std::string& tool,
                    const std::optional<std::string>& actor, const Catalog* shape) {
  CleanupResult result{.held_back = plan.held_back};
  std::optional<CommitRetention> witness;
  for (const CommitRetention& commit : plan.commits()) {
    if (commit.becomes == commit.was) continue;
    if (commit.newly_reclaimed()) ++result.commits;
    if (commit.newly_reclaimed() || !witness || !witness->newly_reclaimed()) witness = commit;
    if (for_real) store::set_retention(tx.db(), commit.seq, commit.becomes);
  }
  if (!witness) return result;
  result.bytes = LogSweep{tx, plan, for_real, shape}.run();
  if (!for_real) return result;
  // Retention only ever falls, so no witness repeats.
  const std::string id = tx.commit_at(witness->seq).id;
  append_event(tx.db(),
               {.kind = std::string{revocation_kind},
                .tool = tool,
                .actor = checked_label(actor, "actor"),
                .witness = witness->newly_reclaimed()                     ? id
                           : witness->becomes == store::Retention::record ? "state:" + id
                                                                          : "export:" + id});
  return result;
}

void reclaim(Writing& tx, const std::function<store::Retention(store::Seq)>& becomes) {
  RetentionPlan plan{tx, {}};
  for (const CommitRetention& commit : plan.commits()) {
    plan.at(commit.seq).becomes = becomes(commit.seq);
    if (commit.becomes != commit.was) store::set_retention(tx.db(), commit.seq, commit.becomes);
  }
  LogSweep{tx, plan, true, nullptr}.run();
}

void sweep_leftovers(Writing& tx) {
  if (tx.any_reclaimed()) reclaim(tx, [&](Seq seq) { return tx.commit_at(seq).retention; });
}

void erase_dropped_data(Writing& tx, const std::optional<std::string>& actor) {
  RetentionPlan plan{tx, {.keep = 1}};
  // The parent's state is the data that goes.
  if (const Seq parent = plan.commits().back().parent; parent != Seq::root)
    plan.at(parent).becomes = store::Retention::record;
  const auto catalog = tx.main_catalog();
  sweep(tx, true, plan, "schema apply", actor, catalog.get());
  // A hash tells something of its value, so those of dropped indexes go too.
  const store::CommitRow head = tx.main_head();
  State state{tx, head};
  store::erase_holdings(tx.db(), [&](const store::Holding& holding) {
    const Type* type = catalog->find(holding.type);
    if (type == nullptr) return true;
    return !type->dropped_slots.empty() &&
           std::ranges::count(lookup_hashes(*type, state.find(*type, holding.id).value_or("")),
                              holding.hash) == 0;
  });
}

}  // namespace omnigraph
