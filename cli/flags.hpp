#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/context.hpp"
#include "lib/write/options.hpp"

/// Flags and output that several commands share.
namespace omnigraph::cli {

void branch_flag(Command& command, std::string& branch, const std::string& help = "The branch");
void filter_flags(Command& command, Filter& filter);
void principal_flag(Command& command, std::optional<std::string>& principal);
void limit_flag(Command& command, Paging& paging);
/// -m and --if-commit.
void commit_flags(Command& command, WriteOptions& options);

/// --format, of which --json is one value.
class FormatFlag {
 public:
  void declare(Command& command, const std::string& choices);
  [[nodiscard]] bool given() const { return format_.has_value(); }
  [[nodiscard]] Format resolve(Context& context) const;

 private:
  std::optional<Format> format_;
};

/// The flags that shape a printed diff, and the printing.
class DiffView {
 public:
  void declare(Command& command);
  /// Prints the one block that `read` sends. `read` returns a page token, if any.
  void print(Context& context,
             const std::function<std::optional<std::string>(ChangeSink&)>& read) const;
  /// Whether any flag but a plain --json was given.
  [[nodiscard]] bool customized() const;

 private:
  FormatFlag format_;
  bool stat_ = false;
  bool exit_code_ = false;
  std::vector<std::string> ignored_;
};

/// --dry-run, with the flags that shape what it prints.
class DryRun {
 public:
  /// `filter` is for a command that has no filters of its own.
  void declare(Command& command, Filter* filter);
  /// Under --dry-run, calls `write` as a preview, prints that, and returns true.
  [[nodiscard]] bool preview(Context& context, WriteOptions& options,
                             const std::function<void()>& write) const;

 private:
  bool wanted_ = false;
  DiffView view_;
};

/// The last line of a write's text, and the last member of its JSON.
void print_receipt(Context& context, const std::optional<Commit>& commit);
void write_receipt(JsonOut& json, const std::optional<Commit>& commit);

/// For a commit that cannot be read, makes the hint the baseline command for the same scope.
void point_to_baseline(Error& error, const Context& context, const Scope& scope);

}  // namespace omnigraph::cli
