#include "lib/replica/history.hpp"

#include <fmt/format.h>

#include "lib/text/json_text.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::replica {
namespace {

std::string closing_sql(Database& db, const Table& history, const Stamp& stamp) {
  return fmt::format("UPDATE {} AS h SET _valid_to = {}, _commit_to = {} WHERE _commit_to IS NULL",
                     db.qualified(history.name), sql_text(stamp.time), sql_text(stamp.commit_id));
}

}  // namespace

Stamp stamp_of(const Commit& commit) {
  constexpr std::int64_t second = 1'000'000;
  const std::int64_t micros = (commit.created_at % second + second) % second;
  std::string time;
  append_instant(time, (commit.created_at - micros) / 1000);
  time.pop_back();
  // Of one width, so that SQLite's order of text is the order of time.
  return {commit.id, fmt::format("{}.{:06}Z", time, micros)};
}

Table commits_table() {
  const auto column = [](const char* name, Slot slot, Scalar scalar) {
    return Column{name, name, slot, {.scalar = scalar}};
  };
  return {
      .name = "_omnigraph_commits",
      .role = Table::Role::commits,
      .type_id = "commits",
      .columns = {column("position", 0, Scalar::i64), column("committed_at", 1, Scalar::datetime),
                  column("actor", 2, Scalar::string), column("message", 3, Scalar::string)}};
}

std::string image_of_commit(const Commit& commit, const Stamp& stamp) {
  const auto text = [](const std::optional<std::string>& value) {
    return value ? json_string(*value) : "";
  };
  return fmt::format("{1}{0}\"{2}\"{0}{3}{0}{4}", field_separator, commit.version, stamp.time,
                     text(commit.actor), text(commit.message));
}

void close_all_versions(Database& db, const Table& history, const Stamp& stamp) {
  db.execute(closing_sql(db, history, stamp));
}

void align_versions(Database& db, const TypeTables& target, const Stamp& stamp) {
  std::string names = "_id";
  std::string theirs = "h._id";
  std::string ours = "t._id";
  for (const Column& column : target.history->columns) {
    if (!column.slot) continue;
    names += ", " + sql_name(column.name);
    theirs += ", h." + sql_name(column.name);
    ours += ", t." + sql_name(target.table->column_at(*column.slot)->name);
  }
  const std::string table = db.qualified(target.table->name);
  const std::string history = db.qualified(target.history->name);
  db.execute(fmt::format(
      "{} AND NOT EXISTS (SELECT 1 FROM {} AS t WHERE t._id = h._id AND ({}) {} ({}))",
      closing_sql(db, *target.history, stamp), table, ours, db.dialect().same_as, theirs));
  db.execute(fmt::format(
      "INSERT INTO {0} ({1}, _valid_from, _commit_from) SELECT {2}, {3}, {4} FROM {5} AS t WHERE "
      "NOT EXISTS (SELECT 1 FROM {0} AS h WHERE h._id = t._id AND h._commit_to IS NULL)",
      history, names, ours, sql_text(stamp.time), sql_text(stamp.commit_id), table));
}

}  // namespace omnigraph::replica
