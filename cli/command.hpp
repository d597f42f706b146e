#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace omnigraph::cli {

class Context;

/// What a command tells about itself beyond its flags.
struct Notes {
  std::string about;
  std::vector<std::string> examples;  ///< Each is what follows "omnigraph ".
  std::vector<int> exit_codes;        ///< Besides 0, 1 and 2.
};

inline constexpr const char* leading_heading = "Arguments and flags";
/// The heading of the flags that --help leaves out.
inline constexpr const char* unlisted_heading = "Accepted as in Omnigraph";

/// Declares one command on the CLI11 tree. Only tree.cpp and command.cpp include CLI11, which
/// is slow to compile.
///
/// A name with dashes is a flag, and one without is a positional. A value's name tells completion
/// what to offer: BRANCH, TYPE, COMMIT, FILE, PATH, DIR, or choices between bars.
class Command {
 public:
  using Setter = std::function<void(const std::string&)>;

  class Option {
   public:
    explicit Option(CLI::Option* option) : option_{option} {}
    Option& required();
    Option& repeatable();
    Option& excludes(const Option& other);
    /// Lists it under `heading` in the help. Flags with no heading come first: the few that matter.
    Option& under(const std::string& heading);
    /// Leaves it out of --help. The man page and completion still have it.
    Option& unlisted();

   private:
    CLI::Option* option_;
  };

  explicit Command(CLI::App& app) : app_{app} {}

  /// A home for the command's flag values, which lasts until its action has run.
  template <class T>
  T& state() {
    auto made = std::make_shared<T>();
    states_.push_back(made);
    return *made;
  }

  Option option(const std::string& names, const std::string& value, const std::string& help,
                Setter set);
  Option option(const std::string& names, const std::string& value, const std::string& help,
                std::string& target);
  Option option(const std::string& names, const std::string& value, const std::string& help,
                std::optional<std::string>& target);
  Option option(const std::string& names, const std::string& value, const std::string& help,
                std::vector<std::string>& target);
  Option option(const std::string& names, const std::string& value, const std::string& help,
                std::set<std::string>& target);
  Option option(const std::string& names, const std::string& value, const std::string& help,
                std::uint64_t& target);
  Option option(const std::string& names, const std::string& value, const std::string& help,
                std::optional<std::uint64_t>& target);
  /// `choices` are between bars, and any other value is a usage error.
  Option choice(const std::string& names, const std::string& choices, const std::string& help,
                Setter set);
  Option flag(const std::string& names, const std::string& help, bool& target);
  Option flag(const std::string& names, const std::string& help, std::function<void()> set);

  /// The flags that are declared from now on stand under `heading`.
  void section(std::string heading) { heading_ = std::move(heading); }

  /// Puts the flags that are declared while it lives under `heading`.
  class Section {
   public:
    Section(Command& command, std::string heading)
        : command_{command}, outer_{std::exchange(command.heading_, std::move(heading))} {}
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;
    ~Section() { command_.heading_ = std::move(outer_); }

   private:
    Command& command_;
    std::string outer_;
  };

  [[nodiscard]] bool has(const std::string& flag) const;

  Notes notes;
  std::function<void()> action;

 private:
  CLI::App& app_;
  std::string heading_;
  std::vector<std::shared_ptr<void>> states_;
};

/// One row of the table of commands. A group has no `declare`.
struct CommandEntry {
  const char* path;  ///< As in "changes poll".
  const char* summary;
  void (*declare)(Command&, Context&) = nullptr;
  const char* alias = nullptr;
};

/// Every command, each after its group, in the order of the help.
[[nodiscard]] const std::vector<CommandEntry>& command_table();

/// CLI11 takes `[a,b]` for two values, so such an argument goes through it with a NUL at its end,
/// which no real argument has. These add that mark and take it off.
[[nodiscard]] std::string shielded(std::string argument);
[[nodiscard]] std::string unshielded(std::string argument);

/// The parts of `text` between `separator`s.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

}  // namespace omnigraph::cli
