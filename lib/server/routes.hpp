#pragma once

#include <map>
#include <string>

#include "lib/server/http/request.hpp"
#include "lib/server/policy.hpp"
#include "lib/server/pool.hpp"
#include "lib/server/reply.hpp"

namespace omnigraph {

/// What the server answers, apart from how HTTP carries it. Safe to call from many threads.
class Routes {
 public:
  explicit Routes(const ServerSettings& settings);

  [[nodiscard]] Reply answer(const HttpRequest& request);
  /// To be called now and then, whether or not requests come.
  void tend_graphs();

 private:
  [[nodiscard]] GraphPool& pool_of(const std::string& graph);

  Policy policy_;
  std::map<std::string, GraphPool> graphs_;
  Quota long_polls_{64};
  Quota baselines_{8};
};

}  // namespace omnigraph
