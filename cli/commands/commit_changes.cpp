#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_commit_changes(Command& command, Context& context) {
  command.notes = {
      "Compares a commit with its first parent, and prints every entity that it inserted, updated "
      "or deleted, with whole images before and after. The root commit has no diff, and a schema "
      "boundary has one only with --schema-changes.",
      {"commit changes HEAD", "commit changes HEAD~1 --type Shop --op update --json",
       "commit changes HEAD --stat", "commit changes HEAD --where 'rating >= 4' --property rating"},
      {3, 5, 6, 7}};
  auto& request = command.state<CommitRequest>();
  auto& view = command.state<DiffView>();
  command
      .option("commit", "COMMIT", "An id or part of one, a branch, HEAD~2, main@1d", request.commit)
      .required();
  view.declare(command);
  branch_flag(command, request.branch, "The branch that HEAD means");
  change_flags(command, request.filter);
  principal_flag(command, request.filter.principal);
  page_flags(command, request.paging, request.page_token);

  command.action = [&] {
    view.print(context, [&](ChangeSink& sink) {
      try {
        return view.source(context).commit_changes(request, sink);
      } catch (Error& error) {
        point_to_baseline(error, context, {request.branch, request.filter}, false);
        throw;
      }
    });
  };
}

}  // namespace omnigraph::cli
