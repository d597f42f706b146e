#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace omnigraph::cli {

struct OptionInfo {
  std::vector<std::string> names;  ///< With their dashes; empty for a positional.
  std::string value;               ///< Empty for a flag that takes none.
  std::string help;
  bool required = false;
  bool repeatable = false;
  std::string heading;  ///< Empty for the flags that lead.
};

/// One node of the CLI11 tree as plain data: the source of the help, the manual and completion.
struct CommandInfo {
  std::string path;  ///< Empty for the program itself.
  std::string summary;
  Notes notes;
  std::vector<OptionInfo> options;
  std::vector<CommandInfo> children;

  [[nodiscard]] std::string name() const { return path.substr(path.rfind(' ') + 1); }
};

/// The command line's grammar. A command declares its flags only once it is named, which keeps
/// start-up short.
class Tree {
 public:
  /// If `first_word` is a command or a group, the others are left out, which shortens the start.
  explicit Tree(Context& context, std::string_view first_word = {});
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree();

  /// Returns what the arguments ask for. Throws a usage error if they make no sense.
  [[nodiscard]] std::function<void()> parse(const std::vector<std::string>& arguments);
  [[nodiscard]] CommandInfo describe();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace omnigraph::cli
