#pragma once

#include "lib/replica/database.hpp"

/// What history tables need beyond a version for each change, which each database writes itself.
namespace omnigraph::replica {

[[nodiscard]] Stamp stamp_of(const Commit& commit);

/// `_omnigraph_commits`, and the image of a commit's row in it.
[[nodiscard]] Table commits_table();
[[nodiscard]] std::string image_of_commit(const Commit& commit, const Stamp& stamp);

/// For a type that was dropped.
void close_all_versions(Database& db, const Table& history, const Stamp& stamp);

/// After a refill: closes the versions that differ from the current table, and opens those that
/// are missing.
void align_versions(Database& db, const TypeTables& target, const Stamp& stamp);

}  // namespace omnigraph::replica
