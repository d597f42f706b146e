#pragma once

#include <string>
#include <vector>

#include "cli/context.hpp"
#include "omnigraph/consume.hpp"

/// The consumers that `changes status` and `cleanup --protect` are told of.
namespace omnigraph::cli {

struct PositionFlags {
  std::vector<std::string> paths;  ///< Files, folders and PostgreSQL addresses.
  std::vector<std::string> pg_schemas;
};

struct NamedPosition {
  std::string name;      ///< As typed, but without a password.
  std::string known_as;  ///< The name of its record, if it has one.
  SavedPosition position;
};

[[nodiscard]] bool is_postgres_url(std::string_view text);
/// A URL, or libpq's `keyword=value` where no file has that name.
[[nodiscard]] bool is_postgres_address(const std::string& text);
/// What the store calls a PostgreSQL replica. It may hand over to omnigraph-http.
[[nodiscard]] std::string postgres_consumer_name(Context& context, const PostgresSettings& replica);
/// A known consumer's name for a person: a path below the working directory is relative.
[[nodiscard]] std::string short_consumer_name(const std::string& name);

void pg_schema_flag(Command& command, PositionFlags& flags);

/// In the order of `paths`. An address stands for a replica in each of the schemas.
[[nodiscard]] std::vector<NamedPosition> read_positions(Context& context,
                                                        const PositionFlags& flags);

}  // namespace omnigraph::cli
