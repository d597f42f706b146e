#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "lib/client/client.hpp"
#include "lib/client/http_client.hpp"
#include "lib/client/sent_change.hpp"
#include "lib/client/served_catalogs.hpp"
#include "lib/text/json.hpp"

/// All that differs in Omnigraph's own server. What it lacks is done without if the result is the
/// same, and is otherwise refused. With our server none of this changes any result.
namespace omnigraph {

/// Its differences in a single exchange.
class OmnigraphHttp {
 public:
  /// One attempt, with the header that names the version of the API. The server tells which it
  /// wants in every answer, its refusal included, so the first call may go out twice.
  [[nodiscard]] HttpAnswer attempt(const HttpClient& client, const HttpCall& call);

  /// It says only in words what our server says by the keys of an error's `body`.
  static void add_error_keys(const HttpAnswer& answer, Json& body);

 private:
  std::string api_version_;
};

/// Its differences in routes and parameters.
class OmnigraphAdapter {
 public:
  /// Reads the pages of one commit or one diff, and returns the token of the next.
  using BlockRead =
      std::function<std::optional<std::string>(const Filter&, ChangeSink&, RemoteValues)>;

  OmnigraphAdapter(Transport& transport, RemoteValues values)
      : transport_{transport}, values_{values} {}

  [[nodiscard]] RemoteValues values() const { return values_; }

  /// Asks again without a refused parameter, if the reader can do without it.
  [[nodiscard]] std::string get_page(const std::string& route, const QueryValues& query,
                                     bool max_commits_is_optional = false);
  /// Warns once, if the reader has asked for steps that it cannot have.
  void warn_of_missing_steps();

  /// No cursor is bound to the filters of one block, so those that the server lacks apply here.
  std::optional<std::string> read_narrowed(Filter filter, ChangeSink& sink, const BlockRead& read);
  /// It knows merge bases only between branches, and has another route for their diff.
  [[nodiscard]] bool are_branches(const std::string& one, const std::string& other);

  /// It shows only its newest schema, and no type ids: names stand in for those.
  [[nodiscard]] std::shared_ptr<const Catalog> newest_schema();
  /// The catalog of a commit, or the newest schema if the server has no route for that.
  [[nodiscard]] ServedCatalog catalog_at(ServedCatalogs& catalogs, const std::string& commit_id);

  /// It may pass over what it does not know of a request for a baseline or a list of commits, and
  /// send the whole. These throw unless the answer shows that it has not.
  static void require_narrowed_baseline(const HttpAnswer& answer);
  static void require_narrowed_list(bool is_narrowed);

 private:
  Transport& transport_;
  RemoteValues values_;
  std::set<std::string> lacking_;  ///< Parameters and routes.
  bool lacks_wanted_steps_ = false;
  bool warned_of_steps_ = false;
  std::shared_ptr<const Catalog> schema_;
};

/// Types for the changes of one read, since its blocks name no catalog.
class OmnigraphTypes {
 public:
  OmnigraphTypes(OmnigraphAdapter& adapter, RemoteValues values)
      : adapter_{adapter}, typed_{values == RemoteValues::typed} {}

  /// Returns the block's catalog, which is null if values pass as sent.
  [[nodiscard]] std::shared_ptr<const Catalog> begin_block(const std::string& commit_id,
                                                           bool is_empty);
  /// If values are typed, this also gives them their canonical form.
  [[nodiscard]] const Type& type_of(SentChange& change);

 private:
  [[nodiscard]] Type as_declared(const SentChange& change);
  void make_canonical(SentImage& image, const Type& type) const;
  [[nodiscard]] Error schema_differs(std::string_view how) const;

  OmnigraphAdapter& adapter_;
  bool typed_;
  std::string commit_id_;
  std::shared_ptr<const Catalog> schema_;
  std::deque<Type> types_;  ///< They never change, since a sink may know one by its address.
  std::map<std::string, const Type*, std::less<>> by_id_;
};

}  // namespace omnigraph
