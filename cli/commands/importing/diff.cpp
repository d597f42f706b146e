#include <algorithm>
#include <tuple>

#include "cli/commands/commands.hpp"
#include "cli/commands/importing/import_flags.hpp"
#include "lib/compare/compare.hpp"
#include "lib/import/read/input_tables.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::cli {
namespace {

constexpr const char* heading_of_file_flags = "Two files";

struct DiffFlags {
  std::vector<std::string> names;
  std::optional<std::string> from;
  DiffRequest commits;
  CompareRequest files;
  DiffView view;
};

bool names_a_file(const std::string& name) {
  std::error_code ignored;
  return name == "-" || std::filesystem::exists(name, ignored);
}

bool names_a_commit(Context& context, const std::string& name, const std::string& branch) try {
  std::ignore = context.source().find_commit(name, branch);
  return true;
} catch (const Error&) {
  return false;
}

// Whether two names mean files and not commits. Throws if they may mean either.
bool are_files(Context& context, const std::vector<std::string>& names, const std::string& branch) {
  const auto looks_like_a_file = [&](const std::string& name) {
    return names_a_file(name) || importing::is_table_name(name, {});
  };
  if (std::ranges::none_of(names, looks_like_a_file)) return false;
  const auto commit = std::ranges::find_if(
      names, [&](const std::string& name) { return names_a_commit(context, name, branch); });
  if (commit == names.end()) return true;
  if (!std::ranges::all_of(names, names_a_file)) return false;
  throw Error{ErrorKind::usage, fmt::format("'{}' is both a file and a commit", *commit),
              fmt::format("write {} for the file, or name commits with --from and --to",
                          shell_word("./" + *commit))};
}

void print_comparison(Context& context, DiffFlags& flags) {
  flags.files.filter = flags.commits.filter;
  flags.view.print(context, [&](ChangeSink& sink) {
    compare_files(flags.files, sink);
    return std::nullopt;
  });
}

void diff_two_files(Context& context, DiffFlags& flags) {
  flags.files.older.path = flags.names.at(0);
  flags.files.newer.path = flags.names.at(1);
  flags.files.on_key = [&](const std::string& type, const std::vector<std::string>& key) {
    context.tell(
        key.empty() ? fmt::format("{} has no key, so whole rows are matched; --key names one", type)
                    : fmt::format("{} is matched by {}", type, joined(key, ", ")));
  };
  print_comparison(context, flags);
}

// git passes PATH for a file with conflicts. Otherwise it passes PATH, and then the file, the hash
// and the mode of each side; after a rename also the new path, and its own lines about that.
void drive_for_git(Context& context, DiffFlags& flags) {
  const std::vector<std::string>& words = flags.names;
  flags.view.format.preferred = Format::pretty;
  if (words.size() == 1) {
    context.print("{} has conflicts; resolve them to see its changes", words[0]);
    return;
  }
  if (words.size() < 7 || words.size() > 9) {
    throw Error{ErrorKind::usage,
                fmt::format("--git-driver takes git's 1, 7 or 9 arguments, not {}", words.size()),
                "set it up with: git config diff.table.command 'omnigraph diff --git-driver --'"};
  }
  const auto side = [](const std::string& path, const std::string& name, const char* prefix) {
    return ComparedFile{path, name, path == "/dev/null" ? path : prefix + name};
  };
  const std::string& name = words[words.size() > 7 ? 7 : 0];
  flags.files.older = side(words[1], words[0], "a/");
  flags.files.newer = side(words[4], name, "b/");
  // Any other exit code would end git's whole diff.
  try {
    print_comparison(context, flags);
  } catch (const Error& error) {
    if (!importing::is_fault_of_input(error)) throw;
    context.print("{} cannot be compared as a table: {}", name, error.what());
    context.print("{}{}'git diff --no-ext-diff' shows its lines", error.hint,
                  error.hint.empty() ? "" : "; or ");
  }
  context.out() << '\n';
}

void run_diff(Context& context, const Command& command, DiffFlags& flags) {
  const auto require = [](bool condition, const char* fault) {
    if (!condition) throw Error{ErrorKind::usage, fault, "see 'omnigraph diff --help'"};
  };
  const std::vector<std::string>& names = flags.names;
  DiffRequest& request = flags.commits;
  require(!flags.from || names.empty(), "--from names the older side, and so does an argument");
  require(!request.to || names.size() < 2, "--to names the newer side, and so does an argument");
  const bool for_git = command.given("--git-driver");
  const bool reads_files = command.any_given_under(heading_of_file_flags);
  if (for_git ||
      (names.size() == 2 && (reads_files || are_files(context, names, request.branch)))) {
    require(!request.paging.one_page && !request.page_token, "a diff of files has no pages");
    for_git ? drive_for_git(context, flags) : diff_two_files(context, flags);
    return;
  }
  require(names.size() <= 2, "a diff has two sides");
  require(!reads_files, "the flags for reading go with two files");
  require(flags.from || !names.empty(), "no commit is named");
  request.from = flags.from ? *flags.from : names[0];
  if (names.size() == 2) request.to = names[1];
  flags.view.print(context, request);
}

}  // namespace

void declare_diff(Command& command, Context& context) {
  command.notes = {
      "Prints what differs between two commits, or between two files. Files need no store: they "
      "are read as 'import' reads them, and their rows are matched by a key that both show. "
      "Between commits it prints the net changes, so an entity that was inserted and deleted in "
      "between is "
      "absent. A...B compares B with its merge base with A: that is what a merge would bring.",
      {"diff shops.csv shops-tuesday.csv", "diff HEAD~2 HEAD", "diff HEAD~2..HEAD --stat",
       "diff --from HEAD~1 --to HEAD --where 'rating >= 4' --format markdown",
       "diff HEAD~1 --format csv --ignore Shop.rating"},
      {3, 5, 6, 7}};
  auto& flags = command.state<DiffFlags>();
  DiffRequest& request = flags.commits;
  command.option("sides", "COMMIT|FILE",
                 "Two files; or the older commit and the newer (default: HEAD); or A..B or A...B",
                 flags.names);
  change_flags(command, request.filter);
  flags.view.declare(command);
  page_flags(command, request.paging, request.page_token);
  command.group(heading_of_file_flags, [&] {
    command.flag("--git-driver", "Take the arguments that git gives to a diff command");
    reading_flags(command, flags.files.reading);
    rename_flag(command, flags.files.reading);
  });
  command.section("Commits");
  command.option("--from", "COMMIT", "The older side, as a flag", flags.from);
  command.option("--to", "COMMIT", "The newer side, as a flag", request.to);
  branch_flag(command, request.branch, "The branch that HEAD means");
  command.action = [&] { run_diff(context, command, flags); };
}

}  // namespace omnigraph::cli
