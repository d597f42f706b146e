#include "lib/consume/obstacle.hpp"

#include <fmt/format.h>

#include "lib/state/boundary.hpp"

namespace omnigraph {

Error rename_at(const Commit& cause, const Rename& rename) {
  return diff_refusal(
      cause, "type_renamed",
      fmt::format("commit '{}' renames type '{}' to '{}'", cause.id, rename.from, rename.to), "",
      rename.to);
}

std::string oldest_readable_commit(FeedSource& source, Scope scope) {
  scope.filter.schema_changes = SchemaChanges::all;
  Recorder page;
  try {
    source.poll({.scope = std::move(scope),
                 .start = {Start::From::beginning, {}},
                 .paging = {.limit = 1, .one_page = true}},
                page);
  } catch (const Error& error) {
    if (error.kind != ErrorKind::gap && error.kind != ErrorKind::conflict) throw;
    return error.obstacle.resume_commit_id;
  }
  if (page.blocks.empty()) return {};
  return page.blocks.front().cause.value_or(Commit{}).parent_id.value_or("");
}

}  // namespace omnigraph
