#include "lib/state/commit_names.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {

std::shared_ptr<const Catalog> schema_at(Graph& graph, std::string_view commit,
                                         std::string_view branch) {
  Reading tx{graph};
  return tx.catalog(resolve_commit(tx, commit, branch).catalog);
}

}  // namespace omnigraph
