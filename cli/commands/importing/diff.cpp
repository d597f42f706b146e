#include "cli/commands/commands.hpp"
#include "cli/commands/importing/diff_files.hpp"

namespace omnigraph::cli {

void declare_diff(Command& command, Context& context) {
  command.notes = {
      "Prints what differs between two commits, or between two files. Files need no store: they "
      "are read as 'import' reads them, and their rows are matched by a key that both show. "
      "Between "
      "commits it prints the net changes, so an entity that was inserted and deleted in between is "
      "absent. A...B compares B with its merge base with A: that is what a merge would bring.",
      {"diff shops.csv shops-tuesday.csv", "diff HEAD~2 HEAD", "diff HEAD~2..HEAD --stat",
       "diff --from HEAD~1 --to HEAD --where 'rating >= 4' --format markdown",
       "diff HEAD~1 --format csv --ignore Shop.rating"},
      {3, 5, 6, 7}};
  auto& request = command.state<DiffRequest>();
  auto& from = command.state<std::optional<std::string>>();
  auto& names = command.state<std::vector<std::string>>();
  auto& view = command.state<DiffView>();
  auto& files = command.state<FileDiff>();
  command.option("sides", "COMMIT|FILE",
                 "Two files; or the older commit and the newer (default: HEAD); or A..B or A...B",
                 names);
  change_flags(command, request.filter);
  view.declare(command);
  page_flags(command, request.paging, request.page_token);
  files.declare(command);
  command.section("Commits");
  command.option("--from", "COMMIT", "The older side, as a flag", from);
  command.option("--to", "COMMIT", "The newer side, as a flag", request.to);
  branch_flag(command, request.branch, "The branch that HEAD means");

  command.action = [&] {
    const auto require = [](bool condition, const char* fault) {
      if (!condition) throw Error{ErrorKind::usage, fault, "see 'omnigraph diff --help'"};
    };
    require(!from || names.empty(), "--from names the older side, and so does an argument");
    require(!request.to || names.size() < 2, "--to names the newer side, and so does an argument");
    if (files.is_git_driver() || files.are_files(context, names, request.branch)) {
      require(!request.paging.one_page && !request.page_token, "a diff of files has no pages");
      files.print(context, view, request.filter, names);
      return;
    }
    require(names.size() <= 2, "a diff has two sides");
    require(!files.is_asked_for(), "the flags for reading go with two files");
    require(from || !names.empty(), "no commit is named");
    request.from = from ? *from : names[0];
    if (names.size() == 2) request.to = names[1];
    view.print(context, request);
  };
}

}  // namespace omnigraph::cli
