#include "store/tags.hpp"

#include "store/queries.hpp"

namespace omnigraph::store {
namespace {

TagRow read_tag(const Statement& row) {
  return {row.text(0), row.as<Seq>(1), row.integer(2), row.optional_text(3)};
}

}  // namespace

std::optional<TagRow> Queries::find_tag(std::string_view name) {
  if (db_.format() < 2) return std::nullopt;
  auto query = db_.prepare("SELECT * FROM tags WHERE name = ?1");
  return query.with(name).step() ? std::optional{read_tag(query)} : std::nullopt;
}

std::vector<TagRow> Queries::all_tags() {
  std::vector<TagRow> tags;
  if (db_.format() < 2) return tags;
  for (auto query = db_.prepare("SELECT * FROM tags ORDER BY name"); query.step();)
    tags.push_back(read_tag(query));
  return tags;
}

void insert_tag(Database& db, const TagRow& tag) {
  db.run("INSERT INTO tags VALUES (?1, ?2, ?3, ?4)", tag.name, tag.seq, tag.created_at, tag.actor);
}

void erase_tag(Database& db, std::string_view name) {
  db.run("DELETE FROM tags WHERE name = ?1", name);
}

}  // namespace omnigraph::store
