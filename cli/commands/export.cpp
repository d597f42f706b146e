#include "cli/commands/commands.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {

void declare_export(Command& command, Context& context) {
  command.notes = {
      "Prints one entity per line: edge types first, then node types, each by name and then by id. "
      "That output loads back unchanged. As csv or rows it prints one type as a flat table, and as "
      "dot a picture.",
      {"export --type Shop", "export --at HEAD~1 --id bakery",
       "export --type Shop --where 'rating >= 4' --format csv",
       "export --around Shop:bakery --format dot"},
      {6}};
  auto& request = command.state<ExportRequest>();
  auto& format = command.state<FormatFlag>();
  context.accept_positional_address(command);
  branch_flag(command, request.branch);
  command.option("--at", "COMMIT", "The graph as it was at this commit", request.at);
  command.option("--type", "TYPE", "Only this type", request.types);
  format.declare(command, "jsonl|csv|rows|dot", "jsonl");
  command.section("Which entities");
  command.choice("--kind", "node|edge", "Only this kind of entity", [&](const std::string& word) {
    request.kind = word == "node" ? Kind::node : Kind::edge;
  });
  command.option("--id", "ID", "Only the entities with this id", request.ids);
  command.option("--where", "EXPRESSION", "Only the entities that match", request.where);
  command
      .option("--around", "TYPE:ID", "Only this node, its edges and their other ends",
              request.around)
      .excludes("--id");
  command.option("--depth", "N", "With --around: go this many edges out (default: 1)",
                 request.depth);
  command.flag("--jsonl", "Accepted for scripts; it is the default").under(unlisted_heading);

  command.action = [&] {
    context.refuse_json("export");
    if (command.given("--depth") && !request.around)
      throw Error{ErrorKind::usage, "--depth goes with --around only"};
    WriterOptions options = format.options(Format::jsonl);
    options.style = context.style();
    write_export(context.graph(), request, context.out(), options);
  };
}

}  // namespace omnigraph::cli
