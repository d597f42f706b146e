#include "store/formats/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "omnigraph/error.hpp"
#include "store/schema_sql.hpp"

namespace omnigraph::store {
namespace {

static_assert(format_scripts.size() == format_version);

std::unique_ptr<Database> empty_store_like(const Database& db) {
  auto model = std::make_unique<Database>("model", Database::Access::in_memory, "a model store",
                                          std::chrono::milliseconds{0});
  model->execute(upgrade_script(0, db.format()));
  return model;
}

// Without comments and spaces, in which releases differ.
std::set<std::string> definitions_in(Database& db) {
  std::set<std::string> definitions;
  for (auto rows = db.prepare("SELECT type || name || tbl_name || coalesce(sql, '') FROM "
                              "sqlite_schema");
       rows.step();) {
    std::string bare;
    for (std::string_view rest = rows.bytes(0); !rest.empty();) {
      const bool comment = rest.starts_with("--");
      if (!comment && rest[0] != ' ' && rest[0] != '\n') bare += rest[0];
      rest.remove_prefix(comment ? std::min(rest.find('\n'), rest.size()) : 1);
    }
    definitions.insert(std::move(bare));
  }
  return definitions;
}

}  // namespace

void require_known_format(std::int64_t version) {
  if (version >= 1 && version <= format_version) return;
  throw Error{ErrorKind::bad_request,
              fmt::format("the store has format {}, and this release reads formats 1 to {}",
                          version, format_version),
              "use a newer release of omnigraph"};
}

void load_format(Database& db) {
  require_known_format(db.read_format());
  // No checksum covers the number, and too low a one would hide every type's first commit.
  const bool has_signposts =
      db.integer("SELECT 1 FROM sqlite_schema WHERE name = 'signposts'") != 0;
  if (has_signposts && db.format() < 3) throw damaged_store("its tables are not of its format");
}

std::string upgrade_script(std::int64_t from, std::int64_t to) {
  std::string script;
  for (; from < to; ++from) script += format_scripts.at(static_cast<std::size_t>(from));
  return script;
}

std::vector<std::string> own_tables(Database& db) {
  const auto model = empty_store_like(db);
  std::vector<std::string> names;
  for (auto rows = model->prepare("SELECT name FROM sqlite_schema WHERE type = 'table'");
       rows.step();) {
    names.push_back(rows.text(0));
  }
  return names;
}

void require_own_definitions(Database& db) {
  if (!std::ranges::includes(definitions_in(db), definitions_in(*empty_store_like(db))))
    throw damaged_store("one of its tables is missing or altered");
}

}  // namespace omnigraph::store
