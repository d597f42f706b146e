#pragma once

#include <optional>
#include <string>

#include "store/connection/page_checksums.hpp"

/// Tells damage to a store's file from the work of other SQLite programs. `ANALYZE` and Litestream
/// add tables of their own, and so edit the schema's pages and the list of free pages. They never
/// edit a page of the store's own tables.
namespace omnigraph::store {

/// SQLite's first complaint about the file's structure.
[[nodiscard]] std::optional<std::string> structural_damage(Database& db);

/// These look into the mismatches that were let through: while SQLite loaded the schema, and
/// during a write. They throw unless the whole file's structure and the definitions of our tables
/// are right. With a mismatch that takes time in proportion to the file, and without one, none.
void check_schema_pages(Database& db);
void check_free_list(Database& db);

/// While it lives, every page is read from the file anew, and a mismatch is only counted.
class PageAudit {
 public:
  explicit PageAudit(Database& db);
  PageAudit(const PageAudit&) = delete;
  PageAudit& operator=(const PageAudit&) = delete;
  ~PageAudit();

  /// Whether each page that was read had a checksum, and matched it.
  [[nodiscard]] bool all_vouched() const;
  [[nodiscard]] bool any_mismatch() const { return checks_.mismatches > 0; }
  /// Reads every page of the store's own tables, and says whether one does not match.
  [[nodiscard]] bool own_pages_differ();

 private:
  Database& db_;
  PageChecks& checks_;
  PageChecks outside_;
};

}  // namespace omnigraph::store
