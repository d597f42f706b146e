#include "lib/consume/obstacle.hpp"

#include <fmt/format.h>

#include "lib/state/boundary.hpp"
#include "lib/text/json.hpp"

namespace omnigraph {

Obstacle obstacle_in(const Error& error) {
  const Json details = parse_strictly(error.details);
  const auto text_at = [&](const char* path) {
    const Json::json_pointer where{path};
    return details.contains(where) && details[where].is_string() ? details[where].get<std::string>()
                                                                 : "";
  };
  if (error.kind == ErrorKind::gap) {
    return {text_at("/change_feed_gap/first_unreadable_commit_id"), text_at("/resume_commit_id"),
            "gap"};
  }
  const std::string commit = text_at("/change_diff_refusal/graph_commit_id");
  return {commit, commit, text_at("/change_diff_refusal/reason")};
}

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
    return obstacle_in(error).resume_commit_id;
  }
  if (page.blocks.empty()) return {};
  return page.blocks.front().cause.value_or(Commit{}).parent_id.value_or("");
}

}  // namespace omnigraph
