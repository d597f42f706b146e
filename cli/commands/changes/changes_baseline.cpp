#include "cli/commands/commands.hpp"
#include "omnigraph/feed.hpp"

namespace omnigraph::cli {

void declare_changes_baseline(Command& command, Context& context) {
  command.notes = {
      "Writes a branch's entities to a file, as 'export' would, and prints the cursor of the feed "
      "that follows them. The file is synced and renamed into place before the cursor is printed, "
      "so it is always a whole snapshot, old or new. The filters also bind the cursor; --op and "
      "--ignore do nothing else.",
      {"changes baseline --out snapshot.jsonl",
       "changes baseline --out shops.jsonl --type Shop --cursor-out shops.cursor",
       "changes baseline --out earlier.jsonl --at HEAD~1"},
      {3, 6, 75}};
  auto& request = command.state<BaselineRequest>();
  command.option("--out", "FILE", "The snapshot to install", request.out).required();
  command.option("--cursor-out", "FILE", "Also install the cursor here, after the snapshot",
                 request.cursor_out);
  branch_flag(command, request.scope.branch);
  command.option("--at", "COMMIT", "An earlier commit of the branch (default: its head)",
                 request.at);
  change_flags(command, request.scope.filter);
  command
      .option("--principal", "ACTOR", "Always refused, since a baseline shows everyone's data",
              request.scope.filter.principal)
      .under(selecting_heading);

  command.action = [&] {
    request.patience = context.patience();
    install_baseline(context.source(), request, [&](const Baseline& baseline) {
      if (context.json()) {
        write_baseline(context.document(), baseline);
        context.end_document();
      } else {
        context.print("snapshot: " + request.out.string());
        context.print("snapshot_commit_id: " + baseline.snapshot_commit_id);
        context.print("resume_cursor: " + baseline.resume_cursor);
      }
      context.out().flush();
    });
  };
}

}  // namespace omnigraph::cli
