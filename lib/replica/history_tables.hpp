#pragma once

#include <optional>
#include <set>

#include "lib/replica/replica.hpp"

/// What history tables need beyond a version for each change, which each database writes itself.
namespace omnigraph::replica {

[[nodiscard]] Stamp stamp_of(const Commit& commit);

/// `_omnigraph_commits`. The functions after it require that the replica has it.
[[nodiscard]] Table commits_table();
/// The ids of its commits as the store knows them, oldest first.
[[nodiscard]] std::vector<std::string> commits_in_order(Replica& db);

/// Gives each block its row in the table of commits. Positions only grow, even if the store goes
/// back, as when a backup is restored. A commit that comes again has its new position after its
/// id, so that the versions of its first coming keep their place.
class CommitRows {
 public:
  struct Row {
    Stamp stamp;
    std::string image;  ///< Empty for a baseline of the latest row's commit, which needs no other.
  };

  /// For a table that is empty or yet to be made.
  CommitRows() = default;
  explicit CommitRows(Replica& db);

  [[nodiscard]] Row next(Replica& db, const Commit& commit, bool baseline);

 private:
  std::int64_t position_ = -1;
  Stamp latest_;
  /// Once positions are ahead of the store's own: the ids that could come again.
  std::optional<std::set<std::string>> seen_;
};

/// For a type that was dropped.
void close_all_versions(Replica& db, const Table& history, const Stamp& stamp);

/// After a refill or a revived column: closes the versions that differ from the current table, and
/// opens those that are missing.
void align_versions(Replica& db, const TypeTables& target, const Stamp& stamp);

}  // namespace omnigraph::replica
