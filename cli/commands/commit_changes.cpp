#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_commit_changes(Command& command, Context& context) {
  command.notes = {
      "Compares a commit with its first parent, and prints every entity that it inserted, updated "
      "or "
      "deleted, with whole images before and after. The root commit and a schema boundary have no "
      "diff.",
      {"commit changes HEAD", "commit changes HEAD~1 --type Shop --op update --json",
       "commit changes HEAD --stat"},
      {3, 5, 6, 7}};
  auto& request = command.state<CommitRequest>();
  auto& view = command.state<DiffView>();
  command
      .option("commit", "COMMIT", "An id or part of one, a branch, HEAD~2, main@1d", request.commit)
      .required();
  branch_flag(command, request.branch, "The branch that HEAD means");
  filter_flags(command, request.filter);
  principal_flag(command, request.filter.principal);
  view.declare(command);
  limit_flag(command, request.paging);
  command.flag("--one-page", "Print the first page only, with a token if more remain",
               request.paging.one_page);
  command.option("--page-token", "TOKEN", "Print the one page that this token names",
                 request.page_token);

  command.action = [&] {
    view.print(context, [&](ChangeSink& sink) {
      try {
        return context.source().commit_changes(request, sink);
      } catch (Error& error) {
        point_to_baseline(error, context, {request.branch, request.filter});
        throw;
      }
    });
  };
}

}  // namespace omnigraph::cli
