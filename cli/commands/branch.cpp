#include "cli/commands/commands.hpp"
#include "lib/format/documents.hpp"
#include "lib/text/words.hpp"
#include "lib/write/branches.hpp"

namespace omnigraph::cli {
namespace {

void report(Context& context, const std::optional<std::string>& from, std::string_view name) {
  if (!context.json()) {
    context.print(from ? fmt::format("created branch {} from {}", name, *from)
                       : fmt::format("deleted branch {}", name));
    return;
  }
  context.print_json([&](JsonOut& json) {
    json.begin_object().field("uri", context.address()).field_if("from", from).field("name", name);
    json.field("actor_id", context.actor()).end_object();
  });
}

}  // namespace

void declare_branch_create(Command& command, Context& context) {
  command.notes = {
      "Creates a branch at another one's head. It copies nothing and writes no commit.",
      {"branch create trial", "branch create fix/prices --from main"},
      {75}};
  auto& name = command.state<std::string>();
  auto& from = command.state<std::string>() = main_branch;
  command.option("name", "NAME", "Letters, digits, '.', '-' and '_', in parts between '/'", name)
      .required();
  command.option("--from", "BRANCH", "The branch to start from (default: main)", from);
  command.action = [&] {
    create_branch(context.graph(), name, from, context.actor());
    report(context, from, trimmed(name));
  };
}

void declare_branch_list(Command& command, Context& context) {
  command.notes = {"Prints the names of the live branches, sorted.", {"branch list"}, {}};
  command.action = [&] {
    const std::vector<std::string> names = list_branches(context.graph());
    if (context.json()) {
      context.print_json([&](JsonOut& json) { write_branches(json, names); });
    } else {
      for (const std::string& name : names) context.print(name);
    }
  };
}

void declare_branch_delete(Command& command, Context& context) {
  command.notes = {
      "Deletes a branch, merged or not, unless a live branch was created from it. Its cursors are "
      "void for good, "
      "and its commits stay readable by id until a cleanup.",
      {"branch delete draft"},
      {75}};
  auto& name = command.state<std::string>();
  command.option("name", "BRANCH", "The branch to delete", name).required();
  command.action = [&] {
    delete_branch(context.graph(), name, context.actor());
    report(context, std::nullopt, trimmed(name));
  };
}

}  // namespace omnigraph::cli
