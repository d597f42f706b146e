#include <algorithm>

#include "cli/commands/commands.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

struct LoadFlags {
  LoadRequest request;
  std::string mode;
  DryRun dry_run;
};

void print_loaded(Context& context, const LoadFlags& flags, const LoadResult& result) {
  const LoadRequest& request = flags.request;
  std::uint64_t total = 0;
  for (const LoadResult::Loaded& type : result.types) total += type.lines;
  if (!context.json()) {
    const auto nodes = std::ranges::count(result.types, Kind::node, &LoadResult::Loaded::kind);
    context.print(
        "loaded {} on branch {} with {}: {} entities across {} node types and {} edge types",
        context.address(), request.branch, flags.mode, total, nodes,
        std::ssize(result.types) - nodes);
    return;
  }
  JsonOut& json = context.document().field("uri", context.address());
  json.field("branch", request.branch).field("mode", flags.mode);
  json.field_if("base_branch", request.from).field("branch_created", result.branch_created);
  for (const Kind wanted : {Kind::node, Kind::edge}) {
    json.key(wanted == Kind::node ? "nodes" : "edges").begin_array();
    for (const auto& [kind, name, lines] : result.types) {
      if (kind == wanted)
        json.begin_object().field("name", name).field("entities_loaded", lines).end_object();
    }
    json.end_array();
  }
  if (request.rejects) json.field("rejected", result.rejected);
  json.field("total_entities", total);
}

}  // namespace

void declare_load(Command& command, Context& context) {
  command.notes = {
      "Loads one entity per line, shaped as 'export' prints them, in any order. 'append' (or "
      "'insert') refuses a stored id, 'merge' replaces the stored entity whole, and 'overwrite' "
      "replaces each type that the file has a line of. Only what really differs becomes a change, "
      "and a failed load writes nothing.",
      {"load --data week-1.jsonl --mode merge",
       "load --data week-2.jsonl --mode overwrite --dry-run --stat",
       "load --data week-2.jsonl --mode overwrite --all-types --max-deletes 50% -m 'Nightly "
       "import'"},
      {4, 5, 7, 75}};
  auto& flags = command.state<LoadFlags>();
  LoadRequest& request = flags.request;
  context.accept_positional_address(command);
  command.option("--data", "FILE", "The JSON Lines to load; - is stdin", request.data_name)
      .required();
  command
      .choice("--mode", "append|insert|merge|overwrite", "What happens to stored entities",
              flags.mode)
      .required();
  command.flag("--all-types", "With overwrite: also empty the types that the file has no line of",
               request.all_types);
  command.option("--empty-type", "TYPE",
                 "With overwrite: empty this type if the file has no line of it",
                 request.empty_types);
  load_flags(command, request);
  flags.dry_run.declare(command);

  command.action = [&] {
    request.actor = context.actor();
    request.mode = flags.mode == "overwrite" ? LoadMode::overwrite
                   : flags.mode == "merge"   ? LoadMode::merge
                                             : LoadMode::append;
    const auto run = [&] { return load(context.graph(), open_input(request.data_name), request); };
    if (flags.dry_run.preview(context, request, run)) return;
    const LoadResult result = run();
    print_loaded(context, flags, result);
    print_load_receipt(context, request, result.branch_created, result.commit);
  };
}

}  // namespace omnigraph::cli
