#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/format/json_out.hpp"
#include "lib/http/access.hpp"
#include "lib/http/parameters.hpp"
#include "lib/http/routes.hpp"

namespace omnigraph {

/// A call that is authenticated, and allowed some access to its graph.
struct GraphCall {
  const Call& call;
  std::string commit;  ///< The name in the path, if the route has one.
  Parameters query;
  Access access;
  std::shared_ptr<Graph> graph;
  Quota& long_polls;
  Quota& baselines;
};

struct GraphRoute {
  Reply (*answer)(GraphCall&);
  Action action = Action::read;
  std::string commit;
};

/// The route for what follows `/graphs/{id}` in a path.
[[nodiscard]] std::optional<GraphRoute> match_graph_route(std::string_view path);

[[nodiscard]] Reply json_reply(const std::function<void(JsonOut&)>& write);

}  // namespace omnigraph
