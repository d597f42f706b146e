#include <fmt/format.h>

#include <tuple>

#include "lib/cursor/bookmark.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/upkeep/consumer_records.hpp"
#include "lib/upkeep/sweep.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph {
namespace {

// Absent if the consumer could not go on anyway, as when its branch is gone.
std::optional<std::string> cursor_to_protect(Reading& tx, const ConsumerRecord& record) {
  if (record.damaged) {
    throw Error{ErrorKind::internal,
                fmt::format("cannot tell what a consumer has yet to read: '{}': {}",
                            record.place.name, record.error.value_or("")),
                "run the consumer again, give that path to 'omnigraph changes forget', or add "
                "--ignore-consumers"};
  }
  try {
    if (record.cursor) {
      std::ignore = locate_cursor(tx, *record.cursor);
      return record.cursor;
    }
    Bookmark beginning = Bookmark::bound_to(Bookmark::Use::cursor, tx.identity(), {},
                                            branch_named(tx, record.scope.branch));
    beginning.commit = tx.identity();
    return beginning.encode();
  } catch (const Error& error) {
    if (error.kind != ErrorKind::rejected_position && error.kind != ErrorKind::not_found) throw;
    return std::nullopt;
  }
}

}  // namespace

CleanupResult cleanup(Graph& graph, const CleanupRequest& request) {
  if (!request.keep && !request.older_than) {
    throw Error{ErrorKind::usage, "cleanup needs a limit",
                "add --keep N, --older-than AGE or both"};
  }
  std::optional<Writing> writing;
  if (request.confirm) writing.emplace(graph);
  Reading tx{graph};

  // Inside the write turn. A consumer whose record comes later begins at this head or after it,
  // unless it asks for an older commit, which it then finds whole or reports as a gap.
  CleanupRequest widened = request;
  std::vector<std::string> names;
  if (!request.ignore_consumers) {
    for (const ConsumerRecord& record : consumer_records(graph)) {
      const auto cursor = cursor_to_protect(tx, record);
      if (!cursor) continue;
      widened.protected_cursors.push_back(*cursor);
      names.push_back(record.place.name);
    }
  }
  RetentionPlan plan{tx, widened};
  CleanupResult result = sweep(tx, request.confirm, plan, "cleanup", request.actor);
  for (std::size_t i = 0; i < names.size(); ++i)
    result.held_back_by_consumer[names[i]] =
        result.held_back.at(request.protected_cursors.size() + i);
  result.held_back.resize(request.protected_cursors.size());
  if (!writing) return result;
  if (!request.ignore_consumers) forget_removed_consumers(graph);
  writing->commit();
  return result;
}

}  // namespace omnigraph
