#include "lib/upkeep/dead_versions.hpp"

#include <map>
#include <set>
#include <utility>

#include "lib/io/sorter.hpp"
#include "omnigraph/error.hpp"
#include "store/index/holders.hpp"
#include "store/index/versions.hpp"

namespace omnigraph {
namespace {

using store::Seq;

std::size_t seq_index(Seq seq) {
  return static_cast<std::size_t>(seq);
}

// By seq, how many of `states` see each commit: those at it, or below it in the tree of first
// parents.
std::vector<std::size_t> count_viewers(const RetentionPlan& plan, const std::vector<Seq>& states) {
  std::vector<std::size_t> viewers(plan.commits().size() + 1);
  for (const Seq seq : states) viewers[seq_index(seq)] = 1;
  for (auto commit = plan.commits().rbegin(); commit != plan.commits().rend(); ++commit)
    viewers[seq_index(commit->parent)] += viewers[seq_index(commit->seq)];
  return viewers;
}

/// The pinned states, numbered depth first in the tree of first parents. The states that see a
/// commit are those below it, and so one range of numbers.
class Pins {
 public:
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  Pins(Reading& tx, RetentionPlan& plan) : ranges_(plan.commits().size() + 1) {
    const std::vector<Seq> pinned = plan.pinned();
    const std::vector<std::size_t> below = count_viewers(plan, pinned);
    // Each commit takes its range from the front of what is left of its parent's, and is itself
    // last.
    std::vector<std::size_t> free(ranges_.size());
    for (const CommitRetention& commit : plan.commits()) {
      const std::size_t begin = free[seq_index(commit.seq)] = free[seq_index(commit.parent)];
      ranges_[seq_index(commit.seq)] = {
          begin, free[seq_index(commit.parent)] += below[seq_index(commit.seq)]};
    }
    catalogs_.resize(pinned.size());
    for (const Seq seq : pinned) {
      const Seq catalog = catalogs_[seeing(seq).end - 1] = plan.at(seq).catalog;
      if (const auto [types, added] = types_in_.try_emplace(catalog); added) {
        for (const auto owner = tx.catalog(catalog); const Type* type : owner->change_order())
          types->second.insert(type->number);
      }
    }
  }

  [[nodiscard]] Range seeing(Seq seq) const { return ranges_.at(seq_index(seq)); }

  /// From now on, only the states that have this type count.
  void look_for(TypeNumber type) {
    counted_before_.assign(1, 0);
    for (const Seq catalog : catalogs_)
      counted_before_.push_back(counted_before_.back() + types_in_[catalog].count(type));
  }
  [[nodiscard]] std::size_t count(Range range) const {
    return counted_before_[range.end] - counted_before_[range.begin];
  }

 private:
  std::vector<Range> ranges_;  ///< By seq.
  std::vector<Seq> catalogs_;  ///< By number.
  std::map<Seq, std::set<TypeNumber>> types_in_;
  std::vector<std::size_t> counted_before_;
};

/// Judges the versions of one entity after another, each one's newest first.
class VersionJudge {
 public:
  VersionJudge(Reading& tx, RetentionPlan& plan) : plan_{plan}, pins_{tx, plan} {}

  store::PositionSet dead;

  void take(TypeNumber type, std::string_view id, const store::Version& version) {
    if (type != type_ || id != id_) finish_entity();
    if (std::exchange(type_, type) != type) pins_.look_for(type);
    id_ = id;
    const Seq seq = store::seq_of(version.position);
    const Pins::Range range = pins_.seeing(seq);
    const bool reclaimed = plan_.at(seq).reclaimed();
    if (!is_newest_for_some(range) && reclaimed) {
      dead.add(version.position);
    } else if (version.deleted) {
      if (reclaimed) idle_deletes_.emplace(range.begin, version.position);
    } else {
      idle_deletes_.erase(idle_deletes_.lower_bound(range.begin),
                          idle_deletes_.lower_bound(range.end));
    }
  }

  void finish_entity() {
    for (const auto& [begin, position] : idle_deletes_) dead.add(position);
    idle_deletes_.clear();
    answered_.clear();
  }

 private:
  // Whether some state in `range` has not met a newer version. Two ranges are nested or apart,
  // and a newer version's never holds more than an older one's.
  bool is_newest_for_some(Pins::Range range) {
    if (range.begin == range.end) return false;
    std::size_t answered = 0;
    for (auto inner = answered_.lower_bound(range.begin);
         inner != answered_.end() && inner->first < range.end; inner = answered_.erase(inner)) {
      answered += pins_.count({inner->first, inner->second});
    }
    answered_[range.begin] = range.end;
    return pins_.count(range) > answered;
  }

  RetentionPlan& plan_;
  Pins pins_;
  std::optional<TypeNumber> type_;
  std::string id_;
  std::map<std::size_t, std::size_t> answered_;
  /// Deletes that a state sees, and below which no version has stayed so far.
  std::multimap<std::size_t, store::Position> idle_deletes_;
};

// A holder is not ended when its type or its @unique is dropped.
std::set<TypeNumber> types_that_lost_an_index(Reading& tx, const RetentionPlan& plan) {
  std::set<TypeNumber> types;
  for (const CommitRetention& commit : plan.commits()) {
    if (commit.catalog != commit.seq || commit.seq == Seq::root) continue;
    const auto before = tx.catalog(tx.commit_at(commit.seq).parent_catalog);
    const auto after = tx.catalog(commit.seq);
    for (const Type* type : before->change_order()) {
      if (const Type* now = after->find(*type); now == nullptr || now->indexes != type->indexes)
        types.insert(type->number);
    }
  }
  return types;
}

/// Erases, of the holdings that it is given, those whose entity has no version left.
class OrphanedHoldings {
 public:
  void add(const store::Holding& holding) {
    std::string rest;
    append_varint(rest, static_cast<std::uint64_t>(holding.hash));
    append_varint(rest, static_cast<std::uint64_t>(holding.lane));
    append_varint(rest, static_cast<std::uint64_t>(holding.until.value_or(Seq::none)));
    sorter_.add(key_of(holding.type, holding.id), rest);
  }

  void erase(store::Database& db) {
    if (sorter_.size() == 0) return;
    auto reader = sorter_.read();
    bool more = reader.next();
    store::scan_all_versions(db, [&](TypeNumber type, std::string_view id, const store::Version&) {
      for (const std::string key = key_of(type, id); more && reader.key() <= key;
           more = reader.next()) {
        if (reader.key() < key) erase_one(db, reader);
      }
    });
    for (; more; more = reader.next()) erase_one(db, reader);
  }

 private:
  static std::string key_of(TypeNumber type, std::string_view id) {
    std::string key;
    append_fixed(key, static_cast<std::uint64_t>(type), sizeof type);
    return key.append(id);
  }

  static void erase_one(store::Database& db, const Sorter::Reader& reader) {
    ByteReader key{reader.key()};
    ByteReader rest{reader.value()};
    store::Holding holding{.hash = static_cast<std::int64_t>(rest.varint()),
                           .type = static_cast<TypeNumber>(key.fixed(sizeof(TypeNumber))),
                           .id = std::string{key.rest()},
                           .lane = static_cast<store::Lane>(rest.varint())};
    if (const auto until = static_cast<Seq>(rest.varint()); until != Seq::none)
      holding.until = until;
    store::erase_holding(db, holding);
  }

  Sorter sorter_{std::size_t{16} << 20};
};

}  // namespace

store::PositionSet find_dead_versions(Reading& tx, RetentionPlan& plan) {
  activity::begin("finding what to keep");
  VersionJudge judge{tx, plan};
  store::scan_all_versions(
      tx.db(), [&](TypeNumber type, std::string_view id, const store::Version& version) {
        judge.take(type, id, version);
      });
  judge.finish_entity();
  return std::move(judge.dead);
}

void erase_dead_holders(Reading& tx, RetentionPlan& plan) {
  activity::begin("thinning the index");
  std::vector<Seq> readable;
  for (const CommitRetention& commit : plan.commits()) {
    if (commit.becomes != store::Retention::record) readable.push_back(commit.seq);
  }
  const std::vector<std::size_t> viewers = count_viewers(plan, readable);
  const std::set<TypeNumber> unsure = types_that_lost_an_index(tx, plan);
  OrphanedHoldings orphans;
  store::erase_holdings(tx.db(), [&](const store::Holding& holding) {
    // It is needless if every state that sees it begin also sees it end.
    const std::size_t see_it_end = holding.until ? viewers.at(seq_index(*holding.until)) : 0;
    if (viewers.at(seq_index(holding.since)) == see_it_end) return true;
    if (unsure.contains(holding.type)) orphans.add(holding);
    return false;
  });
  orphans.erase(tx.db());
}

}  // namespace omnigraph
