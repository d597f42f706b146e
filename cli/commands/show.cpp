#include "cli/commands/commands.hpp"
#include "lib/state/commit_names.hpp"

namespace omnigraph::cli {
namespace {

// In the order of the names, and a range's newest first.
std::vector<Commit> commits_named(FeedSource& source, const std::vector<std::string>& names,
                                  const std::string& branch) {
  std::vector<Commit> commits;
  const auto add = [&](const Commit& commit) { commits.push_back(commit); };
  for (const std::string& name : names) {
    is_range(name) ? source.list_commits({.branch = branch, .range = name}, add)
                   : add(source.find_commit(name, branch));
  }
  return commits;
}

}  // namespace

void declare_show(Command& command, Context& context) {
  command.notes = {
      "Prints a commit's time, actor and message, and all that it changed in the rows and in the "
      "schema. It is 'commit changes' for people: it reads the same on a terminal and in a pipe.",
      {"show", "show HEAD~1 --stat", "show main --type Shop --full", "show HEAD~2..HEAD"},
      {6, 7}};
  auto& request = command.state<CommitRequest>();
  auto& view = command.state<DiffView>();
  auto& names = command.state<std::vector<std::string>>();
  request.filter.schema_changes = SchemaChanges::all;
  command.option("commit", "COMMIT",
                 "An id or part of one, a branch, a tag, HEAD~2, main@1d, or A..B (default: HEAD)",
                 names);
  view.declare(command, "pretty");
  branch_flag(command, request.branch, "The branch that HEAD means");
  filter_flags(command, request.filter);
  narrowing_flags(command, request.filter);

  command.action = [&] {
    if (names.empty()) names = {"HEAD"};
    view.format.writer.many_blocks = names.size() > 1 || is_range(names[0]);
    FeedSource& source = view.source(context);
    view.print(context, [&](ChangeSink& sink) {
      for (const Commit& commit : commits_named(source, names, request.branch)) {
        request.commit = commit.id;
        if (commit.parent_id) {
          source.commit_changes(request, sink);
        } else {
          // The root has a schema and no rows.
          sink.begin_block({.cause = commit});
          sink.end_block();
        }
      }
      return std::nullopt;
    });
  };
}

}  // namespace omnigraph::cli
