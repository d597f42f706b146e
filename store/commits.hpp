#pragma once

#include <algorithm>
#include <compare>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/commit.hpp"
#include "store/connection/sqlite.hpp"
#include "store/ids.hpp"

namespace omnigraph::store {

/// What cleanup has left of a commit. It only ever moves down this list.
enum class Retention : std::uint8_t {
  changes,     ///< Everything.
  state,       ///< The graph as it was there, but not what the commit changed.
  merge_base,  ///< That graph too, but only for merging.
  record,      ///< Its row and its journal event.
};

/// The changes that a commit made to one type. They are adjacent in the log.
struct Run {
  TypeNumber type;
  Counts counts;
  bool operator==(const Run&) const = default;
};

struct CommitRow : Commit {
  Seq seq = Seq::none;
  Lane lane = Lane::none;
  Seq parent = Seq::none;
  Seq merged = Seq::none;
  Seq catalog = Seq::none;  ///< The commit that set its schema: itself, or an ancestor.
  Seq parent_catalog = Seq::none;
  Retention retention = Retention::changes;
  std::optional<std::string> boundary;  ///< Set for a schema boundary: a type that it reshapes.
  std::vector<Run> runs;

  [[nodiscard]] bool reclaimed() const { return retention != Retention::changes; }
  [[nodiscard]] bool sets_catalog() const { return catalog == seq; }
};

/// The first-parent chain of a commit: for each lane on it, the last commit that it includes.
struct View {
  struct Stretch {
    Lane lane;
    Seq last;
    auto operator<=>(const Stretch&) const = default;
  };
  std::vector<Stretch> stretches;  ///< Oldest first, which is in the order of their lanes.

  [[nodiscard]] Seq last_in(Lane lane) const {
    const auto found = std::ranges::lower_bound(stretches, lane, {}, &Stretch::lane);
    return found != stretches.end() && found->lane == lane ? found->last : Seq::none;
  }
  [[nodiscard]] bool sees(Lane lane, Seq seq) const { return seq <= last_in(lane); }
  [[nodiscard]] bool sees(const CommitRow& commit) const { return sees(commit.lane, commit.seq); }
  /// The last commit that both chains have.
  [[nodiscard]] Seq parts_from(const View& other) const {
    Seq shared = Seq::none;
    for (const auto& [lane, last] : stretches)
      shared = std::max(shared, std::min(last, other.last_in(lane)));
    return shared;
  }
};

/// Returns false to end a scan.
using CommitVisitor = std::function<bool(const CommitRow&)>;

[[nodiscard]] CommitRow commit_at(Database& db, Seq seq);
[[nodiscard]] std::optional<CommitRow> find_commit(Database& db, std::string_view id);
/// A few of the commits whose id starts or ends with `part`, which has six characters or more.
[[nodiscard]] std::vector<CommitRow> commits_matching(Database& db, std::string_view part);
[[nodiscard]] Seq last_seq(Database& db);
[[nodiscard]] bool any_reclaimed(Database& db);
[[nodiscard]] View view_of(Database& db, const CommitRow& commit);

/// Visits the commits of `view` that follow `after`, oldest first.
void scan_chain(Database& db, const View& view, Seq after, const CommitVisitor& visit);
/// Visits the commits of `view`, newest first.
void scan_chain_backwards(Database& db, const View& view, const CommitVisitor& visit);
/// Visits the commits of every branch, oldest first.
void scan_all_commits(Database& db, const CommitVisitor& visit);

void insert_commit(Database& db, const CommitRow& commit);
void set_retention(Database& db, Seq seq, Retention retention);

struct CatalogRow {
  std::string source;
  std::string lineages;
  std::string retypings;
};

[[nodiscard]] CatalogRow catalog_at(Database& db, Seq seq);
[[nodiscard]] Seq last_catalog(Database& db);
void insert_catalog(Database& db, Seq seq, CatalogRow catalog);

}  // namespace omnigraph::store
