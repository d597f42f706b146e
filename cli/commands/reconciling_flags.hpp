#pragma once

#include "cli/command.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {

/// --by-property and --resolve, of `branch merge` and `commit revert`.
inline void reconciling_flags(Command& command, Reconciling& how) {
  command.flag("--by-property", "Combine edits to different properties of one entity",
               how.by_property);
  command
      .option("--resolve", "ours|theirs|TYPE:ID=SIDE",
              "Let this side win every conflict, or one entity's; ours is the branch that is "
              "written to",
              [&](const std::string& text) { how.add_resolution(text); })
      .repeatable();
}

}  // namespace omnigraph::cli
