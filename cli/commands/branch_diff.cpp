#include "cli/commands/commands.hpp"

namespace omnigraph::cli {
namespace {

struct MergeSides {
  std::string source;
  std::string target{main_branch};
};

const MergeSides& declare_sides(Command& command) {
  auto& sides = command.state<MergeSides>();
  command.option("source", "BRANCH", "The branch that would be merged", sides.source).required();
  command.option("--into", "BRANCH", "The branch that it would go into (default: main)",
                 sides.target);
  return sides;
}

}  // namespace

void declare_branch_diff(Command& command, Context& context) {
  command.notes = {
      "Prints what a branch has changed since its merge base with another, as 'diff INTO...SOURCE' "
      "does. It does not look for conflicts; 'branch merge --dry-run' does.",
      {"branch diff draft", "branch diff draft --into main --format markdown"},
      {3, 5, 6, 7}};
  const MergeSides& sides = declare_sides(command);
  auto& request = command.state<DiffRequest>();
  auto& view = command.state<DiffView>();
  view.format.writer.from_base = true;
  change_flags(command, request.filter);
  view.declare(command);
  page_flags(command, request.paging, request.page_token);

  command.action = [&] {
    // In a range an empty side would mean HEAD.
    if (sides.source.empty() || sides.target.empty())
      throw Error{ErrorKind::bad_request, "a branch's name is empty"};
    request.from = sides.target + "..." + sides.source;
    view.print(context, request);
  };
}

void declare_branch_merge_base(Command& command, Context& context) {
  command.notes = {
      "Prints the newest commit that two branches share, which a merge of them would "
      "compare both sides with.",
      {"branch merge-base draft", "branch merge-base draft --into main --json"}};
  const MergeSides& sides = declare_sides(command);

  command.action = [&] {
    const std::string base = context.source().merge_base(sides.source, sides.target);
    if (context.json()) {
      context.document().field("source", sides.source).field("target", sides.target);
      context.document().field("base_commit_id", base);
    } else {
      context.print(base);
    }
  };
}

}  // namespace omnigraph::cli
