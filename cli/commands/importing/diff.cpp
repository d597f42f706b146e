#include "lib/history/diff.hpp"

#include "cli/commands/commands.hpp"
#include "cli/commands/importing/diff_files.hpp"

namespace omnigraph::cli {
namespace {

// The flags that `diff` and `branch diff` share, and their printing.
std::function<void()> declare_range_view(Command& command, Context& context, DiffRequest& request,
                                         DiffView& view) {
  change_flags(command, request.filter);
  view.declare(command);
  page_flags(command, request.paging, request.page_token);
  return [&] {
    view.print(context, [&](ChangeSink& sink) {
      try {
        return view.source(context).diff_page(request, sink);
      } catch (Error& error) {
        if (yields_to_schema_changes(error, request.filter)) error.hint = schema_changes_hint;
        throw;
      }
    });
  };
}

void declare_sides(Command& command, std::string& source, std::string& target) {
  command.option("source", "BRANCH", "The branch that would be merged", source).required();
  command.option("--into", "BRANCH", "The branch that it would go into (default: main)", target);
}

struct MergeSides {
  std::string source;
  std::string target{main_branch};
};

}  // namespace

void declare_diff(Command& command, Context& context) {
  command.notes = {
      "Prints what differs between two commits, or between two files. Files need no store: they "
      "are "
      "read as 'import' reads them, and their rows are matched by a key that both show. Between "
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
  const auto print = declare_range_view(command, context, request, view);
  files.declare(command);
  command.section("Commits");
  command.option("--from", "COMMIT", "The older side, as a flag", from);
  command.option("--to", "COMMIT", "The newer side, as a flag", request.to);
  branch_flag(command, request.branch, "The branch that HEAD means");

  command.action = [&, print] {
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
    print();
  };
}

void declare_branch_diff(Command& command, Context& context) {
  command.notes = {
      "Prints what a branch has changed since its merge base with another, as 'diff INTO...SOURCE' "
      "does. It does not look for conflicts; 'branch merge --dry-run' does.",
      {"branch diff draft", "branch diff draft --into main --format markdown"},
      {3, 5, 6, 7}};
  auto& sides = command.state<MergeSides>();
  auto& request = command.state<DiffRequest>();
  auto& view = command.state<DiffView>();
  declare_sides(command, sides.source, sides.target);
  view.start_from_base();
  const auto print = declare_range_view(command, context, request, view);

  command.action = [&, print] {
    // In a range an empty side would mean HEAD.
    if (sides.source.empty() || sides.target.empty())
      throw Error{ErrorKind::bad_request, "a branch's name is empty"};
    request.from = sides.target + "..." + sides.source;
    print();
  };
}

void declare_branch_merge_base(Command& command, Context& context) {
  command.notes = {
      "Prints the newest commit that two branches share, which a merge of them would "
      "compare both sides with.",
      {"branch merge-base draft", "branch merge-base draft --into main --json"},
      {}};
  auto& sides = command.state<MergeSides>();
  declare_sides(command, sides.source, sides.target);

  command.action = [&] {
    const std::string base = context.source().merge_base(sides.source, sides.target);
    if (!context.json()) {
      context.print(base);
      return;
    }
    context.print_json([&](JsonOut& json) {
      json.begin_object().field("source", sides.source).field("target", sides.target);
      json.field("base_commit_id", base).end_object();
    });
  };
}

}  // namespace omnigraph::cli
