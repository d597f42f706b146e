#pragma once

#include "cli/flags.hpp"

/// What `load` and `import` share.
namespace omnigraph::cli {

/// The branch, the commit, bad rows and the guards.
void load_flags(Command& command, LoadOptions& options);
/// A flag whose value is `N` or `P%`. An error calls it a limit on `what`.
void count_or_share_flag(Command& command, const char* name, const char* help, const char* what,
                         std::optional<DeleteLimit>& limit);

/// The end of the result: the branch, if it is new, and the commit.
void print_load_receipt(Context& context, const LoadOptions& options, bool branch_created,
                        const std::optional<Commit>& commit);

}  // namespace omnigraph::cli
