#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "lib/server/access.hpp"
#include "lib/server/http/request.hpp"
#include "lib/server/parameters.hpp"
#include "lib/server/pool.hpp"
#include "lib/server/reply.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {

/// A request that is authenticated, and allowed some access to its graph.
struct GraphCall {
  const HttpRequest& request;
  std::string commit;  ///< The name in the path, if the route has one.
  Parameters query;
  Access access;
  GraphPool& pool;
  std::shared_ptr<Graph> graph;
  Quota& long_polls;
  Quota& baselines;

  /// The commit called `name`, whoever made it. Absent if the actor is restricted and the name
  /// fails in any way or starts from what is not granted, so that the two cannot be told apart.
  [[nodiscard]] std::optional<Commit> resolve_granted(const std::string& name,
                                                      const std::string& branch) const;
  /// The commit called `name`. One that the actor may not read is like one that does not exist.
  [[nodiscard]] Commit visible_commit(const std::string& name, const std::string& branch) const;
  /// Whether a granted branch has the commit with this id, whoever made it.
  [[nodiscard]] bool on_granted_branch(const std::string& id) const;
  /// Throws a rejection unless that holds for a commit in a page token, which anyone can write.
  void require_granted_mark(const std::string& id) const;

  /// The schema of main, or if that is hidden, the newest of a granted branch.
  [[nodiscard]] store::Seq schema_in_force() const;
  /// Throws as a read would if no hidden branch had a newer schema, whose names it would accept
  /// and suggest.
  void require_granted_names(const Filter& filter) const;
};

/// One page of the changes that `read` sends.
[[nodiscard]] Reply page_reply(WriterOptions options,
                               const std::function<Trailer(ChangeSink&)>& read);

}  // namespace omnigraph
