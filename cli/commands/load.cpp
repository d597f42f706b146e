#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/commands/load_flags.hpp"
#include "lib/io/input.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

struct LoadFlags {
  LoadRequest request;
  std::string data;
  std::string mode;
  DryRun dry_run;
};

std::uint64_t total_of(const LoadResult& result) {
  std::uint64_t total = 0;
  for (const LoadResult::Loaded& type : result.types) total += type.lines;
  return total;
}

void write_result(JsonOut& json, const std::string& address, const LoadFlags& flags,
                  const LoadResult& result) {
  json.begin_object()
      .field("uri", address)
      .field("branch", flags.request.branch)
      .field("mode", flags.mode);
  json.field_if("base_branch", flags.request.from).field("branch_created", result.branch_created);
  for (const Kind wanted : {Kind::node, Kind::edge}) {
    json.key(wanted == Kind::node ? "nodes" : "edges").begin_array();
    for (const auto& [kind, name, lines] : result.types) {
      if (kind == wanted)
        json.begin_object().field("name", name).field("entities_loaded", lines).end_object();
    }
    json.end_array();
  }
  if (flags.request.rejects) json.field("rejected", result.rejected);
  write_receipt(json.field("total_entities", total_of(result)), result.commit);
}

void print_result(Context& context, const LoadFlags& flags, const LoadResult& result) {
  const auto types = [&](Kind kind) {
    return std::ranges::count(result.types, kind, &LoadResult::Loaded::kind);
  };
  const std::string& branch = flags.request.branch;
  context.print(fmt::format(
      "loaded {} on branch {} with {}: {} entities across {} node types and {} edge types",
      context.address(), branch, flags.mode, total_of(result), types(Kind::node),
      types(Kind::edge)));
  if (result.branch_created)
    context.print(
        fmt::format("branch {} created from {}", branch, flags.request.from.value_or("")));
  print_receipt(context, result.commit);
}

}  // namespace

void declare_load(Command& command, Context& context) {
  command.notes = {
      "Loads one entity per line, shaped as 'export' prints them, in any order. 'append' (or "
      "'insert') refuses a "
      "stored id, "
      "'merge' replaces the stored entity whole, and 'overwrite' replaces each type that the file "
      "has a line of. "
      "Only what really differs becomes a change, and a failed load writes nothing.",
      {"load --data week-1.jsonl --mode merge",
       "load --data week-2.jsonl --mode overwrite --dry-run --stat",
       "load --data week-2.jsonl --mode overwrite --all-types --max-deletes 50% -m 'Nightly "
       "import'"},
      {4, 5, 7, 75}};
  auto& flags = command.state<LoadFlags>();
  LoadRequest& request = flags.request;
  context.accept_positional_address(command);
  command.option("--data", "FILE", "The JSON Lines to load; - is stdin", flags.data).required();
  command
      .choice("--mode", "append|insert|merge|overwrite", "What happens to stored entities",
              [&](const std::string& mode) {
                flags.mode = mode;
                request.mode = mode == "overwrite" ? LoadMode::overwrite
                               : mode == "merge"   ? LoadMode::merge
                                                   : LoadMode::append;
              })
      .required();
  command.flag("--all-types", "With overwrite: also empty the types that the file has no line of",
               request.all_types);
  command.option("--empty-type", "TYPE",
                 "With overwrite: empty this type if the file has no line of it",
                 request.empty_types);
  load_flags(command, request);
  flags.dry_run.declare(command, &request.preview_filter);

  command.action = [&] {
    request.actor = context.actor();
    request.data_name = flags.data;
    const auto run = [&] { return load(context.graph(), open_input(flags.data), request); };
    if (flags.dry_run.preview(context, request, run)) return;
    const LoadResult result = run();
    if (context.json()) {
      context.print_json(
          [&](JsonOut& json) { write_result(json, context.address(), flags, result); });
    } else {
      print_result(context, flags, result);
    }
  };
}

}  // namespace omnigraph::cli
