#pragma once

#include <memory>
#include <optional>
#include <string>

#include "omnigraph/consume.hpp"

/// A replica in PostgreSQL 13 or later. Only omnigraph-http links these functions.
namespace omnigraph {

inline constexpr const char* default_pg_schema = "public";

struct PostgresSettings {
  std::string address;  ///< A URL, keywords and values, or a database's name, as libpq takes them.
  std::string schema = default_pg_schema;
  bool replace_nul = false;  ///< Writes U+FFFD for a NUL in a value, which is otherwise an error.
};

/// Throws a busy error if the server cannot be reached, or if another consumer has the schema.
[[nodiscard]] std::unique_ptr<Sink> make_postgres_sink(const PostgresSettings& settings,
                                                       const ReplicaOptions& options);

/// Takes no lock. Absent if the schema has never been a replica.
[[nodiscard]] std::optional<SavedPosition> read_postgres_position(const PostgresSettings& settings);

/// The address as it may be shown: without a password.
[[nodiscard]] std::string postgres_label(const std::string& address);

}  // namespace omnigraph
