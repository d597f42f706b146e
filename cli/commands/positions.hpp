#pragma once

#include <string>
#include <vector>

#include "cli/context.hpp"
#include "lib/consume/status.hpp"

/// The consumers that `changes status` and `cleanup --protect` are told of.
namespace omnigraph::cli {

struct PositionFlags {
  std::vector<std::string> paths;  ///< Files, folders and PostgreSQL addresses.
  std::vector<std::string> pg_schemas;
};

struct NamedPosition {
  std::string name;  ///< As typed, but without a password.
  SavedPosition position;
};

[[nodiscard]] bool is_postgres_url(std::string_view text);

void pg_schema_flag(Command& command, PositionFlags& flags);

/// In the order of `paths`. An address stands for a replica in each of the schemas.
[[nodiscard]] std::vector<NamedPosition> read_positions(Context& context,
                                                        const PositionFlags& flags);

}  // namespace omnigraph::cli
