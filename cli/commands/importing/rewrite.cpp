#include "cli/commands/commands.hpp"
#include "lib/format/aligned_rows.hpp"
#include "lib/format/documents.hpp"
#include "lib/text/escapes.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::cli {
namespace {

void write_history_size(JsonOut& json, const HistorySize& size) {
  json.begin_object().field("commits", size.commits);
  write_counts(json, size.changes);
  json.key("entities").begin_object();
  for (const auto& [type, count] : size.entities) json.field(type, count);
  json.end_object().end_object();
}

void print_history_sizes(Context& context, const HistorySize& before, const HistorySize& after) {
  AlignedRows table;
  const auto add = [&](const std::string& what, const auto& value_of) {
    table.add({what, value_of(before), value_of(after)});
  };
  table.add({"", "before", "after"});
  add("commits", [](const HistorySize& size) { return std::to_string(size.commits); });
  add("changes", [](const HistorySize& size) { return Style{}.summary(size.changes); });
  auto types = before.entities;
  types.insert(after.entities.begin(), after.entities.end());
  for (const auto& entry : types) {
    add(printable(entry.first), [&](const HistorySize& size) {
      const auto found = size.entities.find(entry.first);
      return found == size.entities.end() ? "-" : std::to_string(found->second);
    });
  }
  table.write(context.out());
}

void report_rewrite(Context& context, const RewriteRequest& request, const RewriteResult& result) {
  if (context.json()) {
    JsonOut& json = context.document().field("dry_run", request.dry_run);
    json.field("graph_id", result.graph_id);
    write_history_size(json.key("before"), result.before);
    write_history_size(json.key("after"), result.after);
    json.field("consumers", result.consumers);
    return;
  }
  print_history_sizes(context, result.before, result.after);
  context.print(result.graph_id ? fmt::format("wrote {}, the new graph {}", request.out.string(),
                                              *result.graph_id)
                                : "dry run: nothing was written");
  if (result.consumers.empty()) return;
  context.print(
      "these consumers still hold the data, until they are run with --rebaseline or removed:");
  for (const std::string& name : result.consumers) context.print("  " + name);
}

}  // namespace

void declare_rewrite(Command& command, Context& context) {
  command.notes = {
      "Replays the whole history into a new store, as it would have been with another key, another "
      "type for a column, or without a column, a commit or an entity. Commits keep their ids, "
      "times and messages. It is a new graph, so consumers start again with --rebaseline.",
      {"rewrite --out new.omni --column Shop.opened:String --omit Supplies.price",
       "rewrite --key Shop.name --dry-run", "rewrite --drop-commit HEAD~1 --dry-run",
       "rewrite --out graph.omni --confirm --forget Shop:kiosk"},
      {75}};
  auto& request = command.state<RewriteRequest>();
  command.option("--out", "PATH", "The new store; or this one, with --confirm",
                 [&](const std::string& path) { request.out = path_of_address(path); });
  command.option("--key", "TYPE.COLUMN", "Make this column the type's key, or a part of it",
                 request.keys);
  command.option("--column", "TYPE.COLUMN:AS",
                 "Read the column as Date, I64, String or another type", request.columns);
  command.option("--omit", "TYPE.COLUMN", "Leave the column out of every commit", request.omitted);
  command.option("--drop-commit", "COMMIT", "Fold this commit, or a range A..B, into the next",
                 request.dropped_commits);
  command.option("--forget", "TYPE:ID", "Remove every version of an entity and its edges, for good",
                 request.forgotten);
  command.flag("--dry-run", "Print the counts before and after, and write nothing",
               request.dry_run);
  command.flag("--confirm", "Let --out replace the store itself", request.confirm);
  command.section("More choices");
  command.option("--no-key", "TYPE", "Take the type's key away, and match whole rows",
                 request.no_keys);
  branch_flag(command, request.branch, "The branch whose head is HEAD");
  command.section("How --column reads text");
  command.option("--null", "WORD", "This text is null", request.null_words);
  command.choice("--date-order", "dmy|mdy", "Whether the day or the month comes first",
                 request.date_order);
  command.choice("--decimal-mark", "point|comma", "What stands before a fraction",
                 request.decimal_mark);

  command.action = [&] {
    request.actor = context.actor();
    request.patience = context.patience();
    request.on_commit = [](std::size_t done, std::size_t all) {
      show_stage(fmt::format("commit {} of {}", done + 1, all));
    };
    report_rewrite(context, request, rewrite_store(context.store_path(), request));
  };
}

}  // namespace omnigraph::cli
