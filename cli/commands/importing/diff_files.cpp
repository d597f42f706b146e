#include "cli/commands/importing/diff_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "cli/commands/importing/import_flags.hpp"
#include "lib/import/read/input_tables.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::cli {
namespace {

constexpr const char* heading_of_file_flags = "Two files";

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

}  // namespace

void FileDiff::declare(Command& command) {
  command_ = &command;
  command.group(heading_of_file_flags, [&] {
    command.flag("--git-driver", "Take the arguments that git gives to a diff command",
                 is_git_driver_);
    reading_flags(command, request_.reading);
    rename_flag(command, request_.reading);
  });
}

bool FileDiff::is_asked_for() const {
  return command_->any_given_under(heading_of_file_flags);
}

bool FileDiff::are_files(Context& context, const std::vector<std::string>& names,
                         const std::string& branch) const {
  if (names.size() != 2 || is_asked_for()) return names.size() == 2;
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

void FileDiff::print(Context& context, DiffView view, const Filter& filter,
                     const std::vector<std::string>& names) {
  request_.filter = filter;
  if (is_git_driver_) {
    view.prefer(Format::pretty);
    drive(context, view, names);
    return;
  }
  request_.older.path = names.at(0);
  request_.newer.path = names.at(1);
  request_.on_key = [&](const std::string& type, const std::vector<std::string>& key) {
    context.tell(
        key.empty() ? fmt::format("{} has no key, so whole rows are matched; --key names one", type)
                    : fmt::format("{} is matched by {}", type, joined(key, ", ")));
  };
  compare(context, view);
}

void FileDiff::compare(Context& context, const DiffView& view) {
  view.print(context, [&](ChangeSink& sink) {
    compare_files(request_, sink);
    return std::nullopt;
  });
}

// git passes PATH for a file with conflicts. Otherwise it passes PATH, and then the file, the hash
// and the mode of each side; after a rename also the new path, and its own lines about that.
void FileDiff::drive(Context& context, const DiffView& view,
                     const std::vector<std::string>& words) {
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
  request_.older = side(words[1], words[0], "a/");
  request_.newer = side(words[4], name, "b/");
  // Any other exit code would end git's whole diff.
  try {
    compare(context, view);
  } catch (const Error& error) {
    if (!importing::is_fault_of_input(error)) throw;
    context.print("{} cannot be compared as a table: {}", name, error.what());
    context.print("{}{}'git diff --no-ext-diff' shows its lines", error.hint,
                  error.hint.empty() ? "" : "; or ");
  }
  context.out() << '\n';
}

}  // namespace omnigraph::cli
