#include "cli/parse.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>

#include "cli/help.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::cli {
namespace {

using Words = std::vector<std::string>;

// Omnigraph's commands and flags that have no counterpart here.
constexpr std::array<std::string_view, 18> absent_commands{
    "query", "read",    "queries", "alias",  "lint",   "check",  "search", "embed",  "blob",
    "login", "cluster", "profile", "config", "policy", "graphs", "ingest", "repair", "logout"};
constexpr std::array<std::string_view, 3> absent_flags{"--profile", "--cluster", "--config"};

// Takes the words that name a command out of the line. Global flags may stand among them.
const CommandEntry& take_command(const Command& globals, Words& words) {
  const CommandEntry* chosen = &command_table().front();
  for (std::size_t at = 0; at < words.size();) {
    const std::string word = words[at];
    if (const Option* flag = globals.find(word.substr(0, word.find('=')))) {
      at += flag->value.empty() || word.find('=') != std::string::npos ? 1U : 2U;
      continue;
    }
    const std::vector<const CommandEntry*> entries = entries_under(*chosen);
    const auto named = std::ranges::find_if(entries, [&](const CommandEntry* entry) {
      return !word.empty() && (entry->name() == word || entry->alias == word);
    });
    if (named == entries.end()) break;
    chosen = *named;
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
  }
  return *chosen;
}

// CLI11 would give `--flag=` the next argument as its value. It would also take `[a,b]` for two
// values, so such a word gets a NUL at its end, which no real argument has.
Words reversed_for_cli11(const Words& typed) {
  Words words;
  for (std::string word : typed) {
    const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    if (empty_value) word.pop_back();
    if (word.starts_with('[') && word.ends_with(']')) word += '\0';
    words.push_back(std::move(word));
    if (empty_value) words.emplace_back();
  }
  std::ranges::reverse(words);
  return words;
}

std::string as_typed(std::string word) {
  std::erase(word, '\0');
  return word;
}

// Setting a flag up is most of what CLI11 costs, so it is told of no more than it needs.
bool matters(const Option& option, const Words& words) {
  return option.is_positional() || option.is_required ||
         std::ranges::any_of(words, [&](const std::string& word) {
           return word.starts_with(option.names.front()) || word.starts_with(option.names.back());
         });
}

CLI::Option* add_to(CLI::App& app, Option& option) {
  // Raw results, since CLI11's own conversions would take an empty value for none.
  const CLI::callback_t take = [&option](const CLI::results_t& values) {
    option.is_given = true;
    for (const std::string& value : values) option.take(as_typed(value));
    return true;
  };
  const std::string names = joined(option.names, ",");
  CLI::Option* added = option.value.empty() ? app.add_flag_callback(names, [take] { take({""}); })
                                            : app.add_option(names, take);
  added->type_name(option.value)->required(option.is_required);
  if (option.destination.takes_many) added->take_all();
  if (option.destination.takes_many && option.is_positional())
    added->expected(1, -1)->allow_extra_args();
  return added;
}

struct Leftovers {
  Words words;
  std::string complaint;  ///< Of CLI11; empty if it has none.
};

Leftovers set_options(Command& command, const Words& words) {
  CLI::App app;
  app.allow_extras()->set_help_flag();
  std::vector<std::pair<const Option*, CLI::Option*>> added;
  for (Option& option : command.options) {
    if (matters(option, words)) added.emplace_back(&option, add_to(app, option));
  }
  for (const auto& [option, counterpart] : added) {
    for (const std::string& name : option->excluded) {
      if (CLI::Option* other = app.get_option_no_throw(name)) counterpart->excludes(other);
    }
  }
  std::string complaint;
  try {
    app.parse(reversed_for_cli11(words));
  } catch (const CLI::ParseError& error) {
    // CLI11 tells a repeated flag from other faults in words alone.
    complaint = error.what();
    if (const auto at = lowered(complaint).find(": at most 1 required"); at != std::string::npos)
      complaint.replace(at, std::string::npos, " may be given only once");
  }
  Leftovers leftovers{app.remaining(), complaint};
  std::erase(leftovers.words, "--");
  return leftovers;
}

// At the top, a command that was typed without its group is found too.
std::string unknown_command(const CommandEntry& group, const std::string& word) {
  std::vector<const CommandEntry*> entries = entries_under(group);
  for (const CommandEntry* entry : entries_under(group))
    std::ranges::copy(entries_under(*entry), std::back_inserter(entries));
  const auto meant = std::ranges::find(
      entries, nearest(word, vector_of(entries, &CommandEntry::name)), &CommandEntry::name);
  return fmt::format(
      "unknown command '{}'{}", word,
      meant == entries.end() ? "" : fmt::format("; did you mean '{}'?", (*meant)->path));
}

std::string fault_of_leftover(const CommandEntry& entry, const Command& command,
                              const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  if (std::ranges::count(absent_flags, name) > 0 ||
      (entry.path.empty() && std::ranges::count(absent_commands, word) > 0)) {
    return fmt::format(
        "'{}' is a part of Omnigraph that this tool does not have; it keeps a local graph, its "
        "history and its feed only",
        name);
  }
  if (!word.starts_with('-')) {
    return command.action ? fmt::format("unexpected argument '{}'", word)
                          : unknown_command(entry, word);
  }
  Words flags;
  for (const Option& option : command.options) {
    if (!option.is_positional()) std::ranges::copy(option.names, std::back_inserter(flags));
  }
  return fmt::format("unknown flag '{}'{}", name, did_you_mean(name, flags));
}

// Afterwards the command has an action, unless the line asks for --help or --version.
void parse(const CommandEntry& entry, Command& command, const Words& words) try {
  const auto [leftovers, complaint] = set_options(command, words);
  if (!leftovers.empty())
    throw Error{ErrorKind::usage, fault_of_leftover(entry, command, as_typed(leftovers.front()))};
  if (command.given("--help")) return;
  if (!complaint.empty()) throw Error{ErrorKind::usage, complaint};
  if (command.action || command.given("--version")) return;
  const Words names = vector_of(entries_under(entry), &CommandEntry::name);
  throw Error{ErrorKind::usage, "name a command: " + joined(names, ", ")};
} catch (Error& error) {
  if (error.kind == ErrorKind::usage && error.hint.empty())
    error.hint = fmt::format("see '{} --help'", invocation_of(entry));
  throw;
}

}  // namespace

void parse_and_run(Context& context, Words words) {
  Command command;
  context.declare_global_flags(command);
  const CommandEntry& entry = take_command(command, words);
  if (entry.declare != nullptr && !entry.path.empty()) entry.declare(command, context);
  parse(entry, command, words);
  if (command.given("--help")) {
    context.out() << help_for(CommandTree{entry, context});
  } else if (command.given("--version")) {
    context.print("omnigraph {}", release_version());
  } else {
    context.role = entry.role;
    context.allow_pager(entry.role == Role::report);
    context.start_progress();
    command.action();
    context.end_document();
  }
}

}  // namespace omnigraph::cli
