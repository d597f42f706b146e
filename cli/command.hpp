#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lib/io/at_exit.hpp"

/// Commands and their flags as plain data: the one source of parsing, help, man pages and
/// completion.
namespace omnigraph::cli {

class Command;
class Context;

/// What a command does with its store.
enum class Role : std::uint8_t {
  writer,
  reader,
  report,  ///< A reader whose text is for a person, and so may go through the pager.
};

/// One row of the table of commands. A group has no `declare`.
struct CommandEntry {
  std::string_view path;  ///< As in "changes poll". Empty for the program itself.
  std::string_view summary;
  void (*declare)(Command&, Context&) = nullptr;
  Role role = Role::writer;
  std::string_view alias;

  [[nodiscard]] std::string name() const { return std::string{path.substr(path.rfind(' ') + 1)}; }
};

/// The program, and then every command after its group, in the order of the help.
[[nodiscard]] const std::vector<CommandEntry>& command_table();
/// The commands and groups right below `group`.
[[nodiscard]] std::vector<const CommandEntry*> entries_under(const CommandEntry& group);

/// What a command tells about itself beyond its flags.
struct Notes {
  std::string about;
  std::vector<std::string> examples;  ///< Each is what follows "omnigraph ".
  std::vector<int> exit_codes;        ///< Besides 0, 1 and 2.
};

/// The heading of the flags that --help leaves out. The man page and completion still have them.
inline constexpr const char* unlisted_heading = "Accepted as in Omnigraph";

/// Where an option's value goes: into a variable, or to a function.
struct Destination {
  template <class Text>
    requires std::is_assignable_v<Text&, const std::string&>
  Destination(Text& text) : set{[&text](const std::string& value) { text = value; }} {}
  Destination(std::vector<std::string>& texts);
  Destination(std::set<std::string>& texts);
  Destination(std::uint64_t& count);
  Destination(std::optional<std::uint64_t>& count);
  Destination(std::optional<std::chrono::seconds>& age);
  template <std::invocable<const std::string&> Function>
  Destination(Function function) : set{std::move(function)} {}

  std::function<void(const std::string&)> set;
  bool takes_many = false;
  bool takes_count = false;
};

/// A flag, or a positional argument, whose one name has no dash.
struct Option {
  Option& required();
  Option& repeatable();
  /// Makes it a usage error to give the other option as well.
  Option& excludes(std::string name);
  /// Lists it under a heading in the help. Those with none come first: the few that matter.
  Option& under(std::string text);

  [[nodiscard]] bool is_positional() const { return !names.front().starts_with('-'); }
  /// Checks one value from the command line, and passes it on.
  void take(const std::string& text) const;

  std::vector<std::string> names;
  /// Empty for a flag that takes none. It tells completion what to offer: BRANCH, TYPE, COMMIT,
  /// FILE, PATH, DIR, or choices between bars.
  std::string value;
  std::string help;
  Destination destination;
  std::string heading;
  bool is_choice = false;
  bool is_required = false;
  std::vector<std::string> excluded;
  bool is_given = false;  ///< Whether the command line has it.
};

/// What a command's `declare` fills in.
class Command {
 public:
  /// A home for the command's flag values, which lasts until its action has run.
  template <class T>
  T& state() {
    auto made = std::make_shared<T>();
    states_.push_back(made);
    return *made;
  }

  /// `names` are between commas, as in "-m,--message".
  Option& option(std::string_view names, std::string value, std::string help, Destination to);
  /// `choices` are between bars, and any other value is a usage error.
  Option& choice(std::string_view names, std::string choices, std::string help, Destination to);
  Option& flag(std::string_view names, std::string help, bool& target);
  /// With no `set`, only `given` tells of it.
  Option& flag(std::string_view names, std::string help, std::function<void()> set = {});

  /// The flags that are declared from now on stand under `heading`.
  void section(std::string heading) { heading_ = std::move(heading); }
  /// The same for as long as the result lives.
  AtExit inner_section(std::string heading);
  /// Puts all that `declare` adds under `heading`, whatever sections it has.
  void group(const std::string& heading, const std::function<void()>& declare);

  /// Null if no option has that name.
  [[nodiscard]] const Option* find(std::string_view name) const;
  /// These two tell an action what the command line has.
  [[nodiscard]] bool given(std::string_view name) const;
  [[nodiscard]] bool any_given_under(std::string_view heading) const;

  Notes notes;
  std::deque<Option> options;
  std::function<void()> action;

 private:
  std::string heading_;
  std::vector<std::shared_ptr<void>> states_;
};

/// A command or a group with all that is below it, for the help, the man pages and completion.
/// The program's own options are the global flags.
struct CommandTree : CommandEntry, Command {
  CommandTree(const CommandEntry& entry, Context& context);

  std::vector<CommandTree> children;
};

/// The parts of `text` between `separator`s. One at the very end starts no further part.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

}  // namespace omnigraph::cli
