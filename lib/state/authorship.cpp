#include "lib/state/authorship.hpp"

#include <set>
#include <vector>

#include "lib/state/ancestry.hpp"
#include "lib/value/conversion.hpp"

namespace omnigraph {
namespace {

/// Follows merges and reverts that have no actor to the commits whose changes they carry.
class AuthorSearch {
 public:
  explicit AuthorSearch(Reading& tx) : tx_{tx}, log_{tx.db()} {}

  std::optional<std::string> run(const store::CommitRow& commit) {
    visit(commit);
    while (!waiting_.empty() && author_ != "") {
      const store::Seq seq = waiting_.back();
      waiting_.pop_back();
      visit(tx_.commit_at(seq));
    }
    return author_;
  }

 private:
  void carry(store::Seq seq) {
    if (seen_.insert(seq).second) waiting_.push_back(seq);
  }

  void visit(const store::CommitRow& commit) {
    if (commit.counts.total() == 0 && !commit.reclaimed()) return;
    if (commit.actor) {
      author_ = !author_ || author_ == commit.actor ? *commit.actor : "";
    } else if (commit.merged_parent_id) {
      for (const store::Seq seq : commits_between(tx_, commit.parent, commit.merged)) {
        // What a merge among them brought is among them too, or the target had it already.
        if (const store::CommitRow carried = tx_.commit_at(seq);
            carried.actor || !carried.merged_parent_id)
          carry(seq);
      }
    } else if (tx_.event_of(commit).tool == "commit revert") {
      visit_revert(commit);
    }
  }

  void visit_revert(const store::CommitRow& commit) {
    if (commit.reclaimed()) author_ = "";
    const store::View before = tx_.view_of(tx_.commit_at(commit.parent));
    const auto catalog = tx_.catalog(commit.catalog);
    store::LogScan changes{tx_.db()};
    changes.seek(store::position_of(commit.seq, 0));
    for (store::LogRecord change; author_ != "" && changes.next(change);) {
      if (!find_undone(before, catalog->at(change.type), change)) author_ = "";
    }
  }

  // No store says which commit a revert undid. It is the newest that took from the entity what the
  // revert gives back, and the entity's later changes show in the before image too.
  bool find_undone(const store::View& view, const Type& type, const store::LogRecord& revert) {
    const Fields from{revert.before};
    const Fields to{revert.after};
    const auto undoes = [&](const store::LogRecord& earlier) {
      if (revert.op == Op::remove) return earlier.op == Op::insert;
      if (earlier.op == Op::insert) return false;
      const auto then = tx_.catalog(tx_.commit_at(store::seq_of(earlier.position)).catalog);
      std::string scratch;
      const Fields was{converted_image(type, then->at(type.number).retypings.size(), earlier.id,
                                       earlier.before, scratch, Rounding::leave)};
      for (Slot slot = 0; slot < type.slot_count; ++slot) {
        if (from[slot] != to[slot] && was[slot] != to[slot]) return false;
      }
      return true;
    };
    bool found = false;
    tx_.scan_versions_of(view, revert.type, revert.id, [&](const store::Version& version) {
      carry(store::seq_of(version.position));
      found = undoes(log_.fetch(version.position));
      return !found;
    });
    return found;
  }

  Reading& tx_;
  store::LogFetcher log_;
  std::set<store::Seq> seen_;
  std::vector<store::Seq> waiting_;
  std::optional<std::string> author_;
};

}  // namespace

std::optional<std::string> author_of(Reading& tx, const store::CommitRow& commit) {
  // A reclaimed revert shows no changes, and whoever's they were must be told of the gap.
  if (commit.actor || (commit.reclaimed() && !commit.merged_parent_id)) return commit.actor;
  return AuthorSearch{tx}.run(commit);
}

}  // namespace omnigraph
