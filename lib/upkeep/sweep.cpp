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

void erase_lookups_of(Reading& tx, const store::LogRecord& record, Seq catalog_seq) {
  const auto catalog = tx.catalog(catalog_seq);
  for (const std::int64_t hash : lookup_hashes(catalog->at(record.type), record.after))
    store::erase_lookup(tx.db(), {hash, record.position});
}

// Gives each commit its new retention, and takes dead versions and the before images of reclaimed
// commits out of the log and the indexes. Returns the bytes of ids and images that go.
std::uint64_t sweep_log(Reading& tx, RetentionPlan& plan, bool for_real, const Catalog* shape) {
  store::Database& db = tx.db();
  for (const CommitRetention& commit : plan.commits()) {
    if (for_real && commit.becomes != commit.was)
      store::set_retention(db, commit.seq, commit.becomes);
  }
  const bool has_lookups = store::any_lookups(db);
  store::PositionSet all_dead = find_dead_versions(tx, plan);
  store::PositionSet::Words dead = all_dead.words();  // Those that the sweep has not passed yet.
  std::map<TypeNumber, ReclaimedIds> reclaimed_ids;
  std::uint64_t bytes = 0;
  const LogEditor::Edit thin = [&](store::LogRecord& record, std::string& scratch) {
    bytes += record.id.size() + record.before.size() + record.after.size();
    if (store::first_from(dead, record.position) != record.position) {
      record.before = {};
      if (shape != nullptr)
        record.after = live_image(shape->at(record.type), record.after, scratch);
      bytes -= record.id.size() + record.after.size();
      return true;
    }
    if (!for_real) return false;
    store::erase_version(db, record);
    if (record.op == Op::remove)
      reclaimed_ids.try_emplace(record.type, tx, record.type).first->second.add(record.id);
    if (has_lookups) erase_lookups_of(tx, record, plan.at(store::seq_of(record.position)).catalog);
    return false;
  };

  activity::begin("reclaiming changes");
  LogEditor editor{db, for_real};
  for (const CommitRetention& commit : plan.commits()) {
    if ((commit.newly_reclaimed() && commit.has_before_images) ||
        (shape != nullptr && commit.reclaimed())) {
      editor.edit_commit(commit.seq, thin);
      continue;
    }
    // One dead entity of a large load costs one chunk.
    for (std::optional from = store::position_of(commit.seq, 0); from;) {
      const auto next = store::first_from(dead, *from);
      if (!next || store::seq_of(*next) != commit.seq) break;
      from = editor.edit_chunk(*next, thin);
    }
  }
  editor.finish();
  if (!for_real) return bytes;
  for (const auto& [type, ids] : reclaimed_ids) ids.save(db);
  erase_dead_holders(tx, plan);
  store::erase_stale_live_sets(db);
  store::erase_degrees(db);
  return bytes;
}

}  // namespace

CleanupResult sweep(Reading& tx, bool for_real, RetentionPlan& plan, const std::string& tool,
                    const std::optional<std::string>& actor, const Catalog* shape) {
  CleanupResult result{.held_back = plan.held_back};
  std::optional<CommitRetention> witness;
  for (const CommitRetention& commit : plan.commits()) {
    if (commit.becomes == commit.was) continue;
    if (commit.newly_reclaimed()) ++result.commits;
    if (commit.newly_reclaimed() || !witness || !witness->newly_reclaimed()) witness = commit;
  }
  if (!witness) return result;
  result.bytes = sweep_log(tx, plan, for_real, shape);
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
  for (const CommitRetention& commit : plan.commits())
    plan.at(commit.seq).becomes = becomes(commit.seq);
  sweep_log(tx, plan, true, nullptr);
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
