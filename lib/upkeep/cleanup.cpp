#include "lib/upkeep/cleanup.hpp"

#include "lib/upkeep/sweep.hpp"
#include "lib/write/schema_checks.hpp"
#include "store/base/error.hpp"

namespace omnigraph {

CleanupResult cleanup(Graph& graph, const CleanupRequest& request) {
  if (!request.keep && !request.older_than) {
    throw Error{ErrorKind::usage, "cleanup needs a limit",
                "add --keep N, --older-than AGE or both"};
  }
  std::optional<Writing> writing;
  if (request.confirm) writing.emplace(graph);
  Reading tx{graph};
  RetentionPlan plan{tx, request};
  CleanupResult result = sweep(tx, request.confirm, plan, "cleanup", request.actor);
  if (writing) writing->commit();
  return result;
}

void erase_dropped_data(Graph& graph, const std::optional<std::string>& actor) {
  Writing tx{graph};
  require_main_alone(tx);
  erase_dropped_data(tx, actor);
  tx.commit();
}

}  // namespace omnigraph
