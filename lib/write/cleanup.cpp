#include "lib/write/cleanup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/io/sorter.hpp"
#include "lib/journal/chain.hpp"
#include "lib/write/retention.hpp"
#include "lib/write/write.hpp"
#include "store/lookups.hpp"

namespace omnigraph {
namespace {

using store::Seq;

constexpr std::size_t sweep_memory = std::size_t{16} << 20;

std::string key_of(store::Position position) {
  std::string key;
  append_fixed(key, static_cast<std::uint64_t>(position));
  return key;
}

store::Position position_in(std::string_view key) {
  return static_cast<store::Position>(ByteReader{key}.fixed());
}

/// Removes from the log and the indexes what a RetentionPlan does not keep.
class Sweep {
 public:
  /// `shape`, if given, is the catalog whose dropped slots are erased from what stays.
  Sweep(Graph& graph, RetentionPlan& plan, bool for_real, const Catalog* shape = nullptr)
      : graph_{graph}, db_{graph.db()}, plan_{plan}, for_real_{for_real}, shape_{shape} {}

  CleanupResult run(const std::string& tool, const std::optional<std::string>& actor) {
    std::optional<Fate> witness;
    for (const Fate& fate : plan_.fates()) {
      if (fate.becomes == fate.was) continue;
      if (fate.newly_reclaimed()) ++result_.commits;
      if (fate.newly_reclaimed() || !witness || !witness->newly_reclaimed()) witness = fate;
      if (for_real_) store::set_retention(db_, fate.seq, fate.becomes);
    }
    if (!witness) return result_;

    Sorter dead = find_dead();
    activity::begin("reclaiming changes");
    auto next_dead = dead.read();
    more_dead_ = next_dead.next();
    for (const Fate& fate : plan_.fates()) {
      const bool has_dead = more_dead_ && store::seq_of(position_in(next_dead.key())) == fate.seq;
      if (has_dead || (fate.newly_reclaimed() && fate.has_before_images) ||
          (shape_ != nullptr && fate.reclaimed())) {
        take_out(fate.seq, next_dead);
      }
    }
    if (!for_real_) return result_;
    put_back();
    // A commit is reclaimed once, and a state is given up once per step, so no witness repeats.
    const std::string id = store::commit_at(db_, witness->seq).id;
    append_event(db_, {.kind = std::string{revocation_kind},
                       .tool = tool,
                       .actor = checked_label(actor, "actor"),
                       .witness = witness->newly_reclaimed()                     ? id
                                  : witness->becomes == store::Retention::record ? "state:" + id
                                                                                 : "export:" + id});
    return result_;
  }

 private:
  // The versions in reclaimed commits that no pinned state sees, by position.
  Sorter find_dead() {
    struct Pin {
      store::View view;
      std::shared_ptr<const Catalog> catalog;
      bool looking = false;
    };
    std::vector<Pin> pins;
    for (const Seq seq : plan_.pinned()) {
      const store::CommitRow commit = store::commit_at(db_, seq);
      pins.push_back({store::view_of(db_, commit), graph_.catalog(commit.catalog)});
    }
    activity::begin("finding what to keep");
    Sorter dead{sweep_memory};
    TypeNumber last_type{};
    std::string last_id;
    store::scan_all_versions(
        db_, [&](TypeNumber type, std::string_view id, const store::Version& version) {
          if (type != last_type || id != last_id) {
            for (Pin& pin : pins) pin.looking = pin.catalog->find(type) != nullptr;
            last_type = type;
            last_id = id;
          }
          const Seq seq = store::seq_of(version.position);
          bool needed = !plan_.at(seq).reclaimed();
          for (Pin& pin : pins) {
            if (!pin.looking || !pin.view.sees(version.lane, seq)) continue;
            pin.looking = false;
            needed = true;
          }
          if (!needed) dead.add(key_of(version.position));
        });
    return dead;
  }

  // Shrinking rows in place frees no page, so whole commits go, and their survivors return later.
  void take_out(Seq seq, Sorter::Reader& next_dead) {
    const auto catalog = graph_.catalog(store::commit_at(db_, seq).catalog);
    store::LogScan log{db_};
    log.seek(store::position_of(seq, 0));
    std::string bytes;
    std::string scratch;
    for (store::LogRecord record; log.next(record); ticker_.tick()) {
      result_.bytes += record.id.size() + record.before.size() + record.after.size();
      if (more_dead_ && position_in(next_dead.key()) == record.position) {
        more_dead_ = next_dead.next();
        if (for_real_) unindex(catalog->at(record.type), record);
        continue;
      }
      record.before = {};
      if (shape_ != nullptr)
        record.after = live_image(shape_->at(record.type), record.after, scratch);
      result_.bytes -= record.id.size() + record.after.size();
      bytes.clear();
      store::append_record(bytes, record);
      if (for_real_) survivors_.add(key_of(record.position), bytes);
    }
    if (for_real_) store::erase_log_of(db_, seq);
  }

  void unindex(const Type& type, const store::LogRecord& record) {
    store::erase_version(db_, record);
    for (const std::int64_t hash : lookup_hashes(type, record.after))
      store::erase_lookup(db_, {hash, record.position});
  }

  void put_back() {
    activity::begin("keeping live entities");
    store::LogWriter log{db_};
    for (auto survivor = survivors_.read(); survivor.next();) {
      ByteReader bytes{survivor.value()};
      log.add(store::read_record(bytes, store::seq_of(position_in(survivor.key()))));
    }
    log.flush();
  }

  Graph& graph_;
  store::Database& db_;
  RetentionPlan& plan_;
  bool for_real_;
  const Catalog* shape_;
  Sorter survivors_{sweep_memory};
  bool more_dead_ = false;
  activity::Ticker ticker_;
  CleanupResult result_;
};

}  // namespace

CleanupResult cleanup(Graph& graph, const CleanupRequest& request) {
  if (!request.keep && !request.older_than) {
    throw Error{ErrorKind::usage, "cleanup needs a limit",
                "add --keep N, --older-than AGE or both"};
  }
  std::optional<store::Writing> writing;
  if (request.confirm) writing.emplace(graph.store());
  const store::Reading reading{graph.store()};
  RetentionPlan plan{graph, request};
  const CleanupResult result = Sweep{graph, plan, request.confirm}.run("cleanup", request.actor);
  if (writing) writing->commit();
  return result;
}

void erase_dropped_data(Graph& graph, const std::optional<std::string>& actor) {
  RetentionPlan plan{graph, {.keep = 1}};
  // The parent's state is the data that goes.
  if (const Seq parent = plan.fates().back().parent; parent != Seq::root) {
    plan.at(parent).becomes = store::Retention::record;
  }
  const auto catalog = graph.catalog();
  Sweep{graph, plan, true, catalog.get()}.run("schema apply", actor);
}

}  // namespace omnigraph
