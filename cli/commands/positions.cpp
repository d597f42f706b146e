#include "cli/commands/positions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace omnigraph::cli {
namespace {

// A URL, or libpq's `keyword=value` where no file has that name.
bool is_postgres_address(const std::string& text) {
  if (is_postgres_url(text)) return true;
  const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_ ");
  std::error_code unknown;
  return end != std::string::npos && end > 0 && text[end] == '=' &&
         !std::filesystem::exists(text, unknown);
}

}  // namespace

bool is_postgres_url(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

void pg_schema_flag(Command& command, PositionFlags& flags) {
  command.option("--pg-schema", "NAME", "The schema of a PostgreSQL replica (default: public)",
                 flags.pg_schemas);
}

std::vector<NamedPosition> read_positions(Context& context, const PositionFlags& flags) {
  // This may hand over to another program, so it comes before anything is opened.
  if (std::ranges::any_of(flags.paths, is_postgres_address)) {
    std::ignore = context.network();
  } else if (!flags.pg_schemas.empty()) {
    throw Error{ErrorKind::usage, "--pg-schema goes with a postgresql:// URL"};
  }
  std::vector<std::string> schemas = flags.pg_schemas;
  if (schemas.empty()) schemas.push_back(PostgresSettings{}.schema);

  std::vector<NamedPosition> positions;
  for (const std::string& path : flags.paths) {
    if (!is_postgres_address(path)) {
      positions.push_back({path, read_saved_position(context.graph(), path)});
      continue;
    }
    const Network& network = context.network();
    for (const std::string& schema : schemas) {
      std::string name = network.postgres_name(path);
      if (schemas.size() > 1) name += fmt::format(" ({})", schema);
      positions.push_back(
          {name,
           checked_position(context.graph(), network.postgres_position({path, schema}), name)});
    }
  }
  return positions;
}

}  // namespace omnigraph::cli
