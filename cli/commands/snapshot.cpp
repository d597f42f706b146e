#include "cli/commands/commands.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {

void declare_snapshot(Command& command, Context& context) {
  command.notes = {
      "Prints a branch's version, the store's format, and how many entities each type has.",
      {"snapshot"}};
  auto& branch = command.state<std::string>() = main_branch;
  context.accept_positional_address(command);
  branch_flag(command, branch);

  command.action = [&] {
    const Census census = take_census(context.graph(), branch);
    if (context.json()) {
      JsonOut& json = context.document();
      json.field("graph_branch", census.branch).field("graph_manifest_version", census.version);
      json.field("internal_schema_version", store_format_version()).key("datasets").begin_array();
      for (const auto& [kind, name, entities] : census.types) {
        json.begin_object().field("entity_kind", name_of(kind)).field("type_name", name);
        json.field("entity_count", entities).end_object();
      }
      json.end_array();
      return;
    }
    context.print("graph_branch: " + census.branch);
    context.print("graph_manifest_version: {}", census.version);
    context.print("internal_schema_version: {}", store_format_version());
    for (const auto& [kind, name, entities] : census.types)
      context.print("{} type '{}' entities={}", name_of(kind), name, entities);
  };
}

}  // namespace omnigraph::cli
