#pragma once

#include <memory>
#include <string>

#include "lib/client/transport.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

/// A schema that a server gave.
struct ServedCatalog {
  std::shared_ptr<const Catalog> catalog;
  std::string id;  ///< The commit that set it. Omnigraph's server does not say.

  /// Whether it is the asked commit's, with real type ids. Otherwise it is the newest.
  [[nodiscard]] bool exact() const { return !id.empty(); }
};

/// Fetches the schemas of a server's commits. A repeated answer gives the same Catalog object.
class ServedCatalogs {
 public:
  explicit ServedCatalogs(Transport& transport) : transport_{transport} {}

  /// With an empty id, the schema in force.
  [[nodiscard]] ServedCatalog at(const std::string& commit_id);
  /// The same where a block has named its catalog, which spares most requests.
  [[nodiscard]] ServedCatalog named(const std::string& catalog_id, const std::string& commit_id);

 private:
  Transport& transport_;
  bool has_catalog_route_ = true;
  std::string last_answer_;
  ServedCatalog last_;
};

}  // namespace omnigraph
