#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "lib/http/policy.hpp"
#include "lib/http/pool.hpp"
#include "lib/io/output.hpp"

namespace omnigraph {

inline constexpr std::size_t max_body_bytes = std::size_t{64} << 10;

struct Call {
  const std::string& method;
  const std::string& target;  ///< The path and the query, as sent.
  const std::string& body;
  std::optional<std::string> authorization;
  std::optional<std::string> principal_header;
  std::function<bool()> client_has_left;
};

struct Reply {
  int status = 200;
  std::string body;
  /// In place of a body: writes and flushes it. Returning false breaks the connection off.
  std::function<bool(Output&)> stream;
  std::string hint;   ///< An error's next step. The body has no place for it.
  std::string allow;  ///< The method that a 405 would have taken.
};

/// The answer for a request that is turned down before it reaches a route.
[[nodiscard]] Reply refusal(int status, std::uint64_t body_bytes = 0);
/// The answer for the exception being handled. It never shows a path or SQL.
[[nodiscard]] Reply failure();

/// What the server answers, apart from how HTTP carries it. Safe to call from many threads.
class Routes {
 public:
  explicit Routes(const ServerSettings& settings);
  [[nodiscard]] Reply answer(const Call& call);

 private:
  Reply route(const Call& call);

  Policy policy_;
  std::map<std::string, GraphPool> graphs_;
  Quota long_polls_{64};
  Quota baselines_{8};
};

}  // namespace omnigraph
