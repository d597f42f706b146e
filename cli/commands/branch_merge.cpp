#include "cli/commands/commands.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

struct MergeFlags {
  MergeRequest request;
  bool delete_source = false;
  DryRun dry_run;
};

// Returns why the branch stays. Work that has landed on it since the merge is one such reason.
std::optional<std::string> delete_source(Context& context, const MergeRequest& request,
                                         const MergeResult& result) {
  try {
    delete_branch(context.graph(), request.source, request.actor, result.source_head_id);
    return std::nullopt;
  } catch (const Error& error) {
    context.tell(
        fmt::format("warning: the merge stands, but its source was not deleted: {}", error.what()));
    return error.what();
  }
}

void run_merge(Context& context, const MergeFlags& flags) {
  const MergeRequest& request = flags.request;
  const MergeResult result = merge_branch(context.graph(), request);
  const auto failure = flags.delete_source ? delete_source(context, request, result) : std::nullopt;
  if (context.json()) {
    JsonOut& json = context.document();
    json.field("source", request.source).field("target", request.branch);
    json.field("outcome", name_of(result.outcome)).field("actor_id", request.actor);
    if (flags.delete_source)
      json.field("branch_deleted", !failure).field_if("branch_delete_error", failure);
  } else {
    context.print("merged {} into {}: {}", request.source, request.branch, name_of(result.outcome));
    if (flags.delete_source && !failure) context.print("deleted branch " + request.source);
  }
  print_receipt(context, result.commit);
}

}  // namespace

void declare_branch_merge(Command& command, Context& context) {
  command.notes = {
      "Merges three ways, into one new commit that holds the net change and has the newer of the "
      "two schemas. If both sides changed an entity differently, or the result breaks a "
      "constraint, it lists the conflicts and writes nothing.",
      {"branch merge draft", "branch merge draft --dry-run --stat",
       "branch merge draft --by-property --resolve theirs",
       "branch merge draft --into main --delete-branch"},
      {4, 5, 7, 75}};
  auto& flags = command.state<MergeFlags>();
  MergeRequest& request = flags.request;
  command.option("source", "BRANCH", "The branch to merge", request.source).required();
  command.option("--into", "BRANCH", "The branch to write to (default: main)", request.branch);
  command.flag("--delete-branch", "Delete the source afterwards", flags.delete_source);
  command.option("--if-source", "COMMIT", "Merge only if this is the source's head",
                 request.if_source);
  reconciling_flags(command, request.reconciling);
  commit_flags(command, request);
  flags.dry_run.declare(command);

  command.action = [&] {
    request.actor = context.actor();
    if (!flags.dry_run.preview(context, request, [&] { merge_branch(context.graph(), request); }))
      run_merge(context, flags);
  };
}

}  // namespace omnigraph::cli
