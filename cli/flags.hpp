#pragma once

#include <optional>
#include <string>

#include "cli/context.hpp"
#include "cli/views.hpp"
#include "omnigraph/write.hpp"

/// Flags and output that several commands share.
namespace omnigraph::cli {

inline constexpr const char* selecting_heading = "Which changes";

void branch_flag(Command& command, std::string& branch, const std::string& help = "The branch");
/// --kind, --type and --op; but a command's own --type stands.
void filter_flags(Command& command, Filter& filter);
void principal_flag(Command& command, std::optional<std::string>& principal);
void limit_flag(Command& command, Paging& paging);
/// --limit, --one-page and --page-token.
void page_flags(Command& command, Paging& paging, std::optional<std::string>& token);
/// --where, --id, --property and --ignore; but a command's own --id stands.
void narrowing_flags(Command& command, Filter& filter);
/// --schema-changes. Without it, the filter follows `@evolving` types.
void schema_changes_flag(Command& command, Filter& filter);
/// The three sets above that select changes: all of a Filter but its principal.
void change_flags(Command& command, Filter& filter);
/// --by-property and --resolve, of `branch merge` and `commit revert`.
void reconciling_flags(Command& command, Reconciling& how);
/// -m, --date and --if-commit.
void commit_flags(Command& command, WriteOptions& options);
/// For `load` and `import`: the branch, the commit, bad rows and the guards.
void load_flags(Command& command, LoadOptions& options);
/// A flag whose value is `N` or `P%`. An error calls it a limit on `what`.
void count_or_share_flag(Command& command, const char* name, const char* help, const char* what,
                         std::optional<DeleteLimit>& limit);

/// Notes a write's commit, and prints it as the last line of the text or member of the JSON.
void print_receipt(Context& context, const std::optional<Commit>& commit);
/// The same after a line for the branch, if that is new.
void print_load_receipt(Context& context, const LoadOptions& options, bool branch_created,
                        const std::optional<Commit>& commit);
/// Prints the URL at once, since a script may be waiting for it.
void announce_listening(Context& context, const std::string& url);

inline constexpr const char* schema_changes_hint =
    "add --schema-changes to read across the change of schema";
/// Whether `error` is a schema boundary, and the filter did not ask to cross those.
[[nodiscard]] bool yields_to_schema_changes(const Error& error, const Filter& filter);

/// For a commit that cannot be read, makes the hint the baseline command for the same scope.
/// With `resume`, that baseline is at the first commit from which the feed is whole.
void point_to_baseline(Error& error, const Context& context, const Scope& scope, bool resume);

}  // namespace omnigraph::cli
