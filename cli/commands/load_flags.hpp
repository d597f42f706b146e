#pragma once

#include "cli/flags.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {

/// The flags that `load` and `import` share: the branch, the guards, bad rows and the commit.
template <class Request>
void load_flags(Command& command, Request& request) {
  const auto limit = [&](const char* name, const char* help, const char* what, auto& target) {
    command.option(name, "N|P%", help, [what, &target](const std::string& text) {
      target = DeleteLimit::parse(text, what);
    });
  };
  branch_flag(command, request.branch, "The branch to write to");
  command.option("--from", "BRANCH", "Create the branch from this one if it is missing",
                 request.from);
  limit("--max-deletes", "Refuse to delete more, or more than P% of any one type", "deletes",
        request.max_deletes);
  limit("--max-changes", "The same for all changes", "changes", request.max_changes);
  command.option("--rejects", "FILE", "Write bad rows there and go on; their stored entities stay",
                 [&](const std::string& path) { request.rejects = path; });
  limit("--max-rejects", "Refuse an input with more bad rows (default: 10%)", "bad rows",
        request.max_rejects);
  commit_flags(command, request);
}

}  // namespace omnigraph::cli
