#include "cli/commands/commands.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {

void declare_commit_revert(Command& command, Context& context) {
  command.notes = {
      "Writes a new commit that undoes a commit's changes, or the selected ones. If any of those "
      "entities has changed since, it lists the conflicts and writes nothing.",
      {"commit revert HEAD --dry-run", "commit revert HEAD -m 'Undo the last load'"},
      {4, 5, 6, 7, 75}};
  auto& request = command.state<RevertRequest>();
  auto& dry_run = command.state<DryRun>();
  command.option("commit", "COMMIT", "The commit to undo", request.commit).required();
  branch_flag(command, request.branch, "The branch to write to");
  filter_flags(command, request.filter);
  command.option("--id", "ID", "Only the entities with this id", request.filter.ids)
      .under(selecting_heading);
  reconciling_flags(command, request.reconciling);
  commit_flags(command, request);
  dry_run.declare(command);

  command.action = [&] {
    request.actor = context.actor();
    if (dry_run.preview(context, request, [&] { revert_commit(context.graph(), request); })) return;
    const RevertResult result = revert_commit(context.graph(), request);
    if (context.json()) {
      JsonOut& json = context.document().field("branch", request.branch);
      json.field("reverted_commit_id", result.reverted_id).field("actor_id", request.actor);
    } else if (result.commit) {
      context.print("reverted {} on {}", result.reverted_id, request.branch);
    } else {
      context.print("nothing to revert in {}", result.reverted_id);
    }
    print_receipt(context, result.commit);
  };
}

}  // namespace omnigraph::cli
