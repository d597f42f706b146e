#pragma once

#include <algorithm>
#include <compare>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "omnigraph/commit.hpp"
#include "store/connection/sqlite.hpp"
#include "store/position.hpp"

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
  /// Where the run of `type` begins.
  [[nodiscard]] Position start_of(TypeNumber type) const;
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

/// The versions of a chain from `first` to `last`, both included.
struct VersionRange {
  std::int64_t first = 1;
  std::int64_t last = 0;

  [[nodiscard]] bool empty() const { return first > last; }
  void intersect(const VersionRange& other) {
    first = std::max(first, other.first);
    last = std::min(last, other.last);
  }
};

using CommitVisitor = std::function<bool(const CommitRow&)>;

void insert_commit(Database& db, const CommitRow& commit);
void set_retention(Database& db, Seq seq, Retention retention);

struct CatalogRow {
  std::string source;
  std::string lineages;
  std::string retypings;
};

void insert_catalog(Database& db, Seq seq, CatalogRow catalog);

}  // namespace omnigraph::store
