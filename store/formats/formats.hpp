#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/connection/sqlite.hpp"

/// The formats of a store, and the tables that each has.
namespace omnigraph::store {

inline constexpr std::uint32_t application_id = 0x4F4D4E49;  // "OMNI"
inline constexpr int format_version = 3;

/// Throws unless this release reads format `version`.
void require_known_format(std::int64_t version);
/// Reads the format of the open transaction into `db`, and SQLite's schema if that has changed.
/// Throws if the format is unknown, or older than the tables are.
void load_format(Database& db);

/// The SQL that turns format `from` into format `to`. Format 0 is an empty file.
[[nodiscard]] std::string upgrade_script(std::int64_t from, std::int64_t to = format_version);

/// The store's own tables. Other programs may have added theirs.
[[nodiscard]] std::vector<std::string> own_tables(Database& db);
/// Throws unless those tables and their indexes are defined as the store's format says.
void require_own_definitions(Database& db);

}  // namespace omnigraph::store
