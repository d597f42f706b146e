#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_show(Command& command, Context& context) {
  command.notes = {
      "Prints a commit's time, actor and message, and all that it changed in the rows and in the "
      "schema. It is 'commit changes' for people: it reads the same on a terminal and in a pipe.",
      {"show", "show HEAD~1 --stat", "show main --type Shop --full", "show --format html"},
      {6, 7}};
  auto& request = command.state<CommitRequest>();
  auto& view = command.state<DiffView>();
  request.commit = "HEAD";
  request.filter.schema_changes = SchemaChanges::all;
  command.option("commit", "COMMIT",
                 "An id or part of one, a branch, a tag, HEAD~2, main@1d (default: HEAD)",
                 request.commit);
  view.declare(command, "pretty");
  view.prefer(Format::pretty);
  branch_flag(command, request.branch, "The branch that HEAD means");
  filter_flags(command, request.filter);
  narrowing_flags(command, request.filter);

  command.action = [&] {
    FeedSource& source = view.source(context);
    view.print(context, [&](ChangeSink& sink) -> std::optional<std::string> {
      const Commit commit = source.find_commit(request.commit, request.branch);
      request.commit = commit.id;
      if (commit.parent_id) return source.commit_changes(request, sink);
      // The root has a schema and no rows.
      sink.begin_block({.cause = commit});
      sink.end_block();
      return std::nullopt;
    });
  };
}

}  // namespace omnigraph::cli
