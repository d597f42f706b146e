#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/context.hpp"
#include "omnigraph/write.hpp"

/// The flags that shape printed changes, and the printing.
namespace omnigraph::cli {

/// The name of the format to print in: the one that --format or --json asks for, or else
/// `fallback`. It also settles whether errors are JSON, and whether the pager may run.
[[nodiscard]] std::string choose_format(Context& context, const std::optional<std::string>& asked,
                                        std::string_view fallback);

/// --format, of which --json is one value, and the flags that go with single formats.
class FormatFlag {
 public:
  /// `choices` are between bars. `fallback` names the default, if that is the same on a terminal.
  void declare(Command& command, const std::string& choices, const std::string& fallback = "");
  [[nodiscard]] bool given() const {
    return format_ || max_rows_ || writer.raw || writer.tombstones || writer.full;
  }
  [[nodiscard]] bool is(Format format) const { return format_ == traits_of(format).name; }
  /// Throws a usage error for a flag that does not go with the format.
  [[nodiscard]] WriterOptions options(Format fallback) const;
  /// The options for standard output.
  [[nodiscard]] WriterOptions resolve(Context& context) const;

  WriterOptions writer;  ///< What those two begin with: the flags, and what the command adds.
  std::optional<Format> preferred;  ///< The default of `resolve`, on a terminal or not.

 private:
  std::optional<std::string> format_;
  bool offers_pretty_ = false;
  std::optional<std::uint64_t> max_rows_;
};

/// Prints a block of changes, or several.
class DiffView {
 public:
  /// Sends the block, and returns a page token, if any.
  using Read = std::function<std::optional<std::string>(ChangeSink&)>;

  void declare(Command& command, const std::string& fallback = "");
  /// The source whose changes this view can print.
  [[nodiscard]] FeedSource& source(Context& context) const;
  void print(Context& context, const Read& read) const;
  void print(Context& context, const DiffRequest& request) const;

  FormatFlag format;

 private:
  bool exit_code_ = false;
};

/// --dry-run, with the flags that shape what it prints.
class DryRun {
 public:
  /// Comes after the command's own --type and --id, if it has them.
  void declare(Command& command);
  /// Under --dry-run, calls `write` as a preview, prints that, and returns true.
  [[nodiscard]] bool preview(Context& context, WriteOptions& options,
                             const std::function<void()>& write) const;

 private:
  const Command* command_ = nullptr;
  Filter filter_;
  DiffView view_;
};

}  // namespace omnigraph::cli
