#include "cli/commands/commands.hpp"
#include "lib/io/input.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

struct MutateFlags {
  MutateRequest request;
  std::optional<std::string> text;
  std::optional<std::string> file;
  std::optional<std::string> parameters_file;
  DryRun dry_run;
};

void read_sources(MutateFlags& flags) {
  if (!flags.text && !flags.file)
    throw Error{ErrorKind::usage, "no query is given", "pass -e TEXT or --query FILE"};
  flags.request.source =
      flags.file ? read_file(*flags.file, "query_bytes") : flags.text.value_or("");
  flags.request.source_name = flags.file.value_or("-e");
  if (flags.parameters_file)
    flags.request.parameters = read_file(*flags.parameters_file, "params_bytes", max_line_bytes);
}

}  // namespace

void declare_mutate(Command& command, Context& context) {
  command.notes = {
      "Runs insert, update and delete statements as one commit. Deleting a node deletes its edges. "
      "If nothing is inserted or matched, there is no commit.",
      {R"(mutate -e 'update Shop set { rating: 5 } where name = "bakery"')",
       R"(mutate -e 'delete Shop where rating < 3 or opened is null' --dry-run)",
       R"(mutate -e 'query open($name: String) { insert Shop { name: $name } }' --params '{"name": "deli"}')"},
      {4, 7, 75}};
  auto& flags = command.state<MutateFlags>();
  MutateRequest& request = flags.request;
  command.option("name", "NAME", "The query to run, if the source has several", request.query_name);
  command.option("-e,--query-string", "TEXT", "Queries, or bare statements", flags.text);
  command.option("--query", "FILE", "A file of queries", flags.file).excludes("--query-string");
  command.option("--params", "JSON", "The parameters, as an object", request.parameters);
  command.option("--params-file", "FILE", "A file with that object", flags.parameters_file)
      .excludes("--params");
  branch_flag(command, request.branch, "The branch to write to");
  commit_flags(command, request);
  flags.dry_run.declare(command);

  command.action = [&] {
    read_sources(flags);
    request.actor = context.actor();
    const auto run = [&] { return mutate(context.graph(), request); };
    if (flags.dry_run.preview(context, request, run)) return;
    const MutateResult result = run();
    if (context.json()) {
      JsonOut& json = context.document().field("branch", request.branch);
      json.field("query_name", result.query_name).field("affected_nodes", result.affected_nodes);
      json.field("affected_edges", result.affected_edges).field("actor_id", request.actor);
    } else {
      context.print("changed {} via {}: {} nodes, {} edges", request.branch, result.query_name,
                    result.affected_nodes, result.affected_edges);
      if (request.actor) context.print("actor_id: {}", *request.actor);
    }
    print_receipt(context, result.commit);
  };
}

}  // namespace omnigraph::cli
