#include <algorithm>
#include <limits>

#include "omnigraph/error.hpp"
#include "store/queries.hpp"

// Finds commits on a first-parent chain without walking it.
namespace omnigraph::store {

CommitRow Queries::commit_with_version(const View& view, std::int64_t version) {
  auto newest = db_.prepare(R"sql(
    SELECT seq, version FROM commits WHERE lane = ?1 AND seq <= ?2 ORDER BY seq DESC LIMIT 1)sql");
  for (const auto& [lane, last] : view.stretches) {
    auto high = static_cast<std::int64_t>(last);
    if (!newest.with(lane, high).step() || newest.integer(1) < version) continue;
    // Each version on the way takes at least one seq, so without branches the first guess is right.
    high -= newest.integer(1) - version;
    for (std::int64_t low = version, guess = high; low <= high; guess = low + (high - low) / 2) {
      if (!newest.with(lane, guess).step() || newest.integer(1) < version) {
        low = guess + 1;
      } else if (newest.integer(1) > version) {
        high = newest.integer(0) - 1;
      } else if (CommitRow commit = commit_at(newest.as<Seq>(0)); commit.version == version) {
        return commit;
      } else {
        break;
      }
    }
    break;
  }
  throw damaged_store("a commit is missing from its branch");
}

VersionRange Queries::versions_between_times(const View& view, std::int64_t earliest,
                                             std::int64_t latest) {
  auto ends = db_.prepare(R"sql(
    SELECT count(*), min(version), max(version) FROM commits
    WHERE lane = ?1 AND +seq <= ?2 AND created_at BETWEEN ?3 AND ?4)sql");
  VersionRange range{std::numeric_limits<std::int64_t>::max(), 0};
  for (const auto& [lane, last] : view.stretches) {
    if (!ends.with(lane, last, earliest, latest).step() || ends.integer(0) == 0) continue;
    range = {std::min(range.first, ends.integer(1)), ends.integer(2)};
  }
  return range;
}

std::optional<CommitRow> Queries::last_reclaimed_up_to(const View& view, Seq last) {
  constexpr std::string_view newest = R"sql(
    SELECT seq FROM commits WHERE lane = ?1 AND seq <= ?2 AND retention > 0
    ORDER BY seq DESC LIMIT 1)sql";
  for (auto stretch = view.stretches.rbegin(); stretch != view.stretches.rend(); ++stretch) {
    const Seq seq{db_.integer(newest, stretch->lane, std::min(stretch->last, last))};
    if (seq != Seq::none) return commit_at(seq);
  }
  return std::nullopt;
}

}  // namespace omnigraph::store
