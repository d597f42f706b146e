#include "store/connection/file_checks.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <tuple>

#include "omnigraph/error.hpp"
#include "store/formats/formats.hpp"

namespace omnigraph::store {
namespace {

std::optional<std::string> complaint_of(Database& db, std::string_view pragma) {
  auto check = db.prepare(pragma);
  if (check.step() && check.bytes(0) != "ok") return check.text(0);
  return std::nullopt;
}

// A wrong root or a wrong entry in the free list leaves some page in use twice, or not at all.
void require_sound_structure(Database& db) {
  const PageAudit audit{db};
  if (const auto complaint = complaint_of(db, "PRAGMA quick_check(1)"))
    throw damaged_store(complaint->substr(complaint->rfind('\n') + 1));
  require_own_definitions(db);
}

// SQLite reads the statistics of ANALYZE with the schema, and no answer depends on those.
bool schema_pages_differ(Database& db) {
  const PageAudit audit{db};
  std::ignore = db.integer("SELECT sum(length(sql)) FROM sqlite_schema");
  return page_checks(db).first_page_differs || audit.any_mismatch();
}

}  // namespace

std::optional<std::string> structural_damage(Database& db) {
  return complaint_of(db, "PRAGMA integrity_check(1)");
}

void check_schema_pages(Database& db) {
  PageChecks& checks = page_checks(db);
  if (checks.mismatches > 0 && schema_pages_differ(db)) require_sound_structure(db);
  checks.mismatches = 0;
}

void check_free_list(Database& db) {
  PageChecks& checks = page_checks(db);
  if (checks.mismatches > 0) require_sound_structure(db);
  checks.mismatches = 0;
}

PageAudit::PageAudit(Database& db) : db_{db}, checks_{page_checks(db)}, outside_{checks_} {
  sqlite3_db_release_memory(db_.handle());
  checks_.refusing = Refusing::none;
  checks_.mismatches = checks_.unchecked = 0;
}

PageAudit::~PageAudit() {
  checks_.refusing = outside_.refusing;
  checks_.mismatches = outside_.mismatches;
  checks_.unchecked = outside_.unchecked;
  // No later read may find a damaged page in the cache.
  sqlite3_db_release_memory(db_.handle());
}

bool PageAudit::all_vouched() const {
  return checks_.reserved && checks_.mismatches == 0 && checks_.unchecked == 0;
}

bool PageAudit::own_pages_differ() {
  sqlite3_db_release_memory(db_.handle());
  const std::uint64_t before = checks_.mismatches;
  // With a table's name, the check reads just that table and its indexes.
  for (const std::string& table : own_tables(db_))
    std::ignore = complaint_of(db_, fmt::format("PRAGMA quick_check({})", table));
  return checks_.mismatches > before;
}

}  // namespace omnigraph::store
