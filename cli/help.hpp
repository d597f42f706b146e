#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/tree.hpp"

namespace omnigraph::cli {

inline constexpr const char* program_summary =
    "A versioned graph in one SQLite file, with an exact change feed";

/// The commands under `info` that do something, the main ones first.
[[nodiscard]] std::vector<const CommandInfo*> leaves_of(const CommandInfo& info);

/// `text` from column `margin` on, after `lead`, broken between words to fit `width`.
[[nodiscard]] std::string hanging(const std::string& lead, std::size_t margin,
                                  const std::string& text, std::size_t width = 100);

struct OptionGroup {
  std::string heading;
  std::vector<const OptionInfo*> options;
};

/// A command's arguments and flags under their headings, the leading ones first.
[[nodiscard]] std::vector<OptionGroup> option_groups(const CommandInfo& info);

/// As in `omnigraph load [STORE] --data FILE [flags]`.
[[nodiscard]] std::string synopsis_of(const CommandInfo& info);
/// As in `-m, --message TEXT`.
[[nodiscard]] std::string label_of(const OptionInfo& option);
[[nodiscard]] std::string description_of(const OptionInfo& option);

/// Every exit code of the commands under `info`, with its meaning.
[[nodiscard]] std::vector<std::pair<int, std::string_view>> exit_codes_of(const CommandInfo& info);

[[nodiscard]] std::string help_for(const CommandInfo& info);

}  // namespace omnigraph::cli
