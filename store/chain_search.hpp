#pragma once

#include <cstdint>
#include <optional>

#include "store/commits.hpp"

/// Finds commits on a first-parent chain without walking it. A commit's version is its place there.
namespace omnigraph::store {

/// The versions from `first` to `last`, both included.
struct VersionRange {
  std::int64_t first = 1;
  std::int64_t last = 0;

  [[nodiscard]] bool empty() const { return first > last; }
  void intersect(const VersionRange& other) {
    first = std::max(first, other.first);
    last = std::min(last, other.last);
  }
};

/// Requires that `view` has such a commit.
[[nodiscard]] CommitRow commit_with_version(Database& db, const View& view, std::int64_t version);

/// The least range that has every commit made from `earliest` to `latest`. A clock can go back, so
/// it may have others too.
[[nodiscard]] VersionRange versions_between_times(Database& db, const View& view,
                                                  std::int64_t earliest, std::int64_t latest);

/// The newest reclaimed commit of `view` that does not follow `last`.
[[nodiscard]] std::optional<CommitRow> last_reclaimed_up_to(Database& db, const View& view,
                                                            Seq last);

}  // namespace omnigraph::store
