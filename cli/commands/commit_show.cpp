#include "cli/commands/commands.hpp"
#include "lib/format/documents.hpp"

namespace omnigraph::cli {

void declare_commit_show(Command& command, Context& context) {
  command.notes = {
      "Prints a commit's id, branch, version, parents, actor, time and message. It finds any "
      "commit, also a reclaimed one or one of a deleted branch.",
      {"commit show HEAD", "commit show main~1 --json"}};
  auto& request = command.state<CommitRequest>();
  command
      .option("commit", "COMMIT", "An id or part of one, a branch, HEAD~2, main@1d", request.commit)
      .required();
  branch_flag(command, request.branch, "The branch that HEAD means");

  command.action = [&] {
    const Commit commit = context.source().find_commit(request.commit, request.branch);
    if (context.json()) {
      write_commit(context.document(), commit);
      return;
    }
    const auto line = [&](std::string_view name, const std::optional<std::string>& value) {
      if (value) context.print("{}: {}", name, *value);
    };
    line("graph_commit_id", commit.id);
    line("graph_branch", commit.branch);
    line("graph_manifest_version", std::to_string(commit.version));
    line("parent_commit_id", commit.parent_id);
    line("merged_parent_commit_id", commit.merged_parent_id);
    line("actor_id", commit.actor);
    context.out() << "created_at: " << context.style().timestamp(commit.created_at) << '\n';
    line("message", commit.message);
  };
}

}  // namespace omnigraph::cli
