#include "cli/commands/commands.hpp"
#include "lib/format/aligned_rows.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/write.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::cli {
namespace {

void report_deleted_branch(Context& context, std::string_view name, const DeletedBranch& deleted) {
  if (context.json()) {
    JsonOut& json = context.document().field("uri", context.address()).field("name", name);
    json.field("actor_id", context.actor()).field("head", deleted.head_id);
    return;
  }
  context.print("deleted branch {}", name);
  if (!deleted.unmerged) return;
  context.print("its head {} is not merged into main; until a cleanup, this restores it:",
                deleted.head_id);
  context.print("  omnigraph branch create --from-commit {} {} {}{}", deleted.head_id,
                context.graph_flags(), name.starts_with('-') ? "-- " : "", shell_word(name));
}

void list_in_detail(Context& context) {
  const std::vector<BranchDetails> all = describe_branches(context.graph());
  if (!context.json()) {
    AlignedRows table;
    for (const BranchDetails& branch : all) {
      table.add({printable(branch.name), context.style().paint(Style::Ink::commit, branch.head_id),
                 "updated " + readable_time(branch.updated_at),
                 "created " + readable_time(branch.created_at),
                 branch.from_commit_id
                     ? fmt::format("from {}{}", branch.from ? printable(*branch.from) + " at " : "",
                                   *branch.from_commit_id)
                     : ""});
    }
    table.write(context.out());
    return;
  }
  JsonOut& json = context.document().field("branches", vector_of(all, &BranchDetails::name));
  json.key("details").begin_array();
  for (const BranchDetails& branch : all) {
    json.begin_object().field("name", branch.name).field("head", branch.head_id);
    json.field("from", branch.from).field("from_commit_id", branch.from_commit_id);
    json.field("created_at", branch.created_at).field("updated_at", branch.updated_at).end_object();
  }
  json.end_array();
}

}  // namespace

void declare_branch_create(Command& command, Context& context) {
  command.notes = {
      "Creates a branch at another one's head, or at any commit whose graph is readable. It copies "
      "nothing and writes no commit.",
      {"branch create trial", "branch create fix/prices --from main",
       "branch create before --from-commit HEAD~1"},
      {6, 75}};
  auto& name = command.state<std::string>();
  auto& from = command.state<std::string>() = main_branch;
  command.option("name", "NAME", "Letters, digits, '.', '-' and '_', in parts between '/'", name)
      .required();
  auto& commit = command.state<std::optional<std::string>>();
  command.option("--from", "BRANCH", "The branch to start from (default: main)", from);
  command.option("--from-commit", "COMMIT", "The commit to start from", commit).excludes("--from");
  command.action = [&] {
    if (commit) {
      from = create_branch_at(context.graph(), name, *commit, context.actor());
    } else {
      create_branch(context.graph(), name, from, context.actor());
    }
    if (context.json()) {
      JsonOut& json = context.document().field("uri", context.address());
      json.field(commit ? "from_commit_id" : "from", from).field("name", trimmed(name));
      json.field("actor_id", context.actor());
    } else {
      context.print("created branch {} from {}", trimmed(name), from);
    }
  };
}

void declare_branch_list(Command& command, Context& context) {
  command.notes = {"Prints the names of the live branches, sorted.",
                   {"branch list", "branch list --detailed"}};
  auto& detailed = command.state<bool>();
  command.flag("--detailed", "Also show each one's head, origin and times", detailed);
  command.action = [&] {
    if (detailed) {
      list_in_detail(context);
      return;
    }
    const std::vector<std::string> names = list_branches(context.graph());
    if (context.json()) {
      context.document().field("branches", names);
    } else {
      for (const std::string& name : names) context.print(name);
    }
  };
}

void declare_branch_delete(Command& command, Context& context) {
  command.notes = {
      "Deletes a branch, merged or not, unless a live branch was created from it. Its cursors are "
      "void for good. If it had unmerged work, the command that restores it is printed, which "
      "works until a cleanup.",
      {"branch delete draft"},
      {75}};
  auto& name = command.state<std::string>();
  command.option("name", "BRANCH", "The branch to delete", name).required();
  command.action = [&] {
    report_deleted_branch(context, trimmed(name),
                          delete_branch(context.graph(), name, context.actor()));
  };
}

}  // namespace omnigraph::cli
