#include "store/memos.hpp"

#include "store/queries.hpp"

namespace omnigraph::store {

std::optional<std::string> Queries::recall(std::string_view key) {
  if (db_.format() < 2) return std::nullopt;
  auto query = db_.prepare("SELECT value FROM memos WHERE key = ?1");
  return query.with(key).step() ? query.optional_text(0) : std::nullopt;
}

std::vector<std::pair<std::string, std::string>> Queries::recall_all(std::string_view prefix) {
  std::vector<std::pair<std::string, std::string>> memos;
  if (db_.format() < 2) return memos;
  auto query = db_.prepare("SELECT key, value FROM memos WHERE key >= ?1 ORDER BY key");
  for (query.with(prefix); query.step() && query.bytes(0).starts_with(prefix);)
    memos.emplace_back(query.text(0), query.text(1));
  return memos;
}

void set_memo(Database& db, std::string_view key, std::string_view value) {
  db.run("INSERT OR REPLACE INTO memos VALUES (?1, ?2)", key, Blob{value});
}

}  // namespace omnigraph::store
