#pragma once

#include <memory>
#include <string>

#include "omnigraph/schema.hpp"

namespace omnigraph {

class Transport;

struct ServedCatalog {
  std::shared_ptr<const Catalog> catalog;
  std::string id;  ///< The commit that set it; empty if the server does not say.
};

/// Fetches the schemas of a server's commits. A repeated answer gives the same Catalog object.
class ServedCatalogs {
 public:
  explicit ServedCatalogs(Transport& transport) : transport_{transport} {}

  [[nodiscard]] const ServedCatalog& at(const std::string& commit_id);
  /// The same where a block has named its catalog, which spares most requests.
  [[nodiscard]] std::shared_ptr<const Catalog> named(const std::string& catalog_id,
                                                     const std::string& commit_id);
  [[nodiscard]] bool has_any() const { return last_.catalog != nullptr; }

 private:
  Transport& transport_;
  std::string last_answer_;
  ServedCatalog last_;
};

}  // namespace omnigraph
