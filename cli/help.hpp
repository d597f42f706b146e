#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace omnigraph::cli {

/// As in `omnigraph changes poll`.
[[nodiscard]] std::string invocation_of(const CommandEntry& entry);

/// The commands under `info` that do something, the main ones first.
[[nodiscard]] std::vector<const CommandTree*> leaves_of(const CommandTree& info);

/// `text` from column `margin` on, after `lead`, broken between words to fit `width`.
[[nodiscard]] std::string hanging(const std::string& lead, std::size_t margin,
                                  std::string_view text, std::size_t width = 100);

struct OptionGroup {
  std::string heading;
  std::vector<const Option*> options;
};

/// A command's arguments and flags under their headings, the leading ones first.
[[nodiscard]] std::vector<OptionGroup> option_groups(const CommandTree& info);

/// As in `omnigraph load [STORE] --data FILE [flags]`.
[[nodiscard]] std::string synopsis_of(const CommandTree& info);
/// As in `-m, --message TEXT`.
[[nodiscard]] std::string spelling_of(const Option& option);
[[nodiscard]] std::string description_of(const Option& option);

/// Every exit code of the commands under `info`, with its meaning.
[[nodiscard]] std::vector<std::pair<int, std::string_view>> exit_codes_of(const CommandTree& info);

[[nodiscard]] std::string help_for(const CommandTree& info);

}  // namespace omnigraph::cli
