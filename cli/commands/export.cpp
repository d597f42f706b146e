#include "lib/history/export.hpp"

#include "cli/commands/commands.hpp"
#include "lib/format/export_lines.hpp"

namespace omnigraph::cli {

void declare_export(Command& command, Context& context) {
  command.notes = {
      "Prints one entity per line: edge types first, then node types, each by name and then by id. "
      "The output "
      "loads back unchanged.",
      {"export --type Shop", "export --at HEAD~1 --id bakery"},
      {6}};
  auto& request = command.state<ExportRequest>();
  context.accept_positional_address(command);
  branch_flag(command, request.branch);
  command
      .option("--type", "TYPE", "Only this type",
              [&](const std::string& name) { request.types.insert(name); })
      .repeatable();
  command.option("--at", "COMMIT", "The graph as it was at this commit", request.at);
  command.option("--id", "ID", "Only the entities with this id", request.id);
  command.flag("--jsonl", "Accepted for scripts; it is the only format", command.state<bool>());

  command.action = [&] {
    context.refuse_json("export");
    ExportLines lines{context.out()};
    export_graph(context.graph(), request, lines);
  };
}

}  // namespace omnigraph::cli
