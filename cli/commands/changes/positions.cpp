#include "cli/commands/changes/positions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "lib/upkeep/consumer_records.hpp"

namespace omnigraph::cli {

bool is_postgres_address(const std::string& text) {
  if (is_postgres_url(text)) return true;
  const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_ ");
  std::error_code unknown;
  return end != std::string::npos && end > 0 && text[end] == '=' &&
         !std::filesystem::exists(text, unknown);
}

bool is_postgres_url(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

std::string postgres_consumer_name(Context& context, const PostgresSettings& replica) {
  const std::string name = context.network().postgres_name(replica.address);
  return replica.schema == default_pg_schema ? name : fmt::format("{} ({})", name, replica.schema);
}

std::string short_consumer_name(const std::string& name) {
  std::error_code gone;
  const std::string here = std::filesystem::current_path(gone).string() + "/";
  return here.size() > 2 && name.starts_with(here) ? name.substr(here.size()) : name;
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
  if (schemas.empty()) schemas.emplace_back(default_pg_schema);

  std::vector<NamedPosition> positions;
  for (const std::string& path : flags.paths) {
    if (!is_postgres_address(path)) {
      positions.push_back(
          {path, ConsumerPlace::of_path(path).name, read_saved_position(context.graph(), path)});
      continue;
    }
    const Network& network = context.network();
    for (const std::string& schema : schemas) {
      std::string name = network.postgres_name(path);
      if (schemas.size() > 1) name += fmt::format(" ({})", schema);
      positions.push_back(
          {name, postgres_consumer_name(context, {path, schema}),
           checked_position(context.graph(), network.postgres_position({path, schema}), name)});
    }
  }
  return positions;
}

}  // namespace omnigraph::cli
