#include "lib/history/diff.hpp"

#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_diff(Command& command, Context& context) {
  command.notes = {
      "Prints the net changes from one retained commit to another, so an entity that was inserted "
      "and deleted in "
      "between is absent. A...B compares B with its merge base with A: that is what a merge would "
      "bring.",
      {"diff HEAD~2 HEAD", "diff HEAD~2..HEAD --stat",
       "diff HEAD~1 --format csv --ignore Shop.rating"},
      {5, 6, 7}};
  auto& request = command.state<DiffRequest>();
  auto& view = command.state<DiffView>();
  command.option("from", "COMMIT", "The older side, or a range: A..B or A...B", request.from)
      .required();
  command.option("to", "COMMIT", "The newer side (default: HEAD)", request.to);
  branch_flag(command, request.branch, "The branch that HEAD means");
  filter_flags(command, request.filter);
  view.declare(command);

  command.action = [&] {
    Graph& graph = context.graph();
    view.print(context, [&](ChangeSink& sink) {
      diff(graph, request, sink);
      return std::nullopt;
    });
  };
}

}  // namespace omnigraph::cli
