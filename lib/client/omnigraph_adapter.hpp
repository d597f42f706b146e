#pragma once

#include <memory>
#include <set>
#include <string>

#include "lib/client/http_client.hpp"
#include "lib/text/json.hpp"
#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {

/// Where Omnigraph's own server differs from ours. What it lacks is done without if the result is
/// the same, and is otherwise refused. With our server none of this has any effect.
class OmnigraphAdapter {
 public:
  /// One attempt, with the header that names the version of the API. The server tells which it
  /// wants in every answer, its refusal included, so the first call may go out twice.
  [[nodiscard]] HttpAnswer attempt(HttpClient& client, const HttpCall& call);

  /// `query`, and those of `optional` that the server has not refused yet.
  [[nodiscard]] QueryValues with_known(QueryValues query, const QueryValues& optional) const;
  /// Notes a refused parameter. True if it is optional, so that asking again will help.
  [[nodiscard]] bool do_without(const std::string& parameter, const QueryValues& optional);
  [[nodiscard]] bool lacks(const std::string& parameter) const {
    return lacking_.contains(parameter);
  }
  /// For a block without changes. Warns once, if the filter asks for steps that cannot be had.
  void warn_of_missing_steps(const Filter& filter);

  /// It says only in words what our server says by the keys of an error's `body`.
  static void add_error_keys(const HttpAnswer& answer, Json& body);
  /// It shows its newest schema only, and no type ids: names stand in for those.
  [[nodiscard]] static std::shared_ptr<const Catalog> catalog_of(const std::string& source);
  /// It may pass over a key of the body that it does not know, and send the whole graph.
  static void require_narrowed_baselines(const HttpAnswer& answer);
  [[nodiscard]] static Error no_narrowed_commit_list();

 private:
  std::string api_version_;
  std::set<std::string> lacking_;
  bool warned_of_steps_ = false;
};

}  // namespace omnigraph
