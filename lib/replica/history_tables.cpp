#include "lib/replica/history_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::replica {
namespace {

constexpr const char* commits_name = "_omnigraph_commits";
constexpr char repeat_mark = '+';

std::string closing_sql(Replica& db, const Table& history, const Stamp& stamp) {
  return fmt::format("UPDATE {} AS h SET _valid_to = {}, _commit_to = {} WHERE _commit_to IS NULL",
                     db.qualified(history.name), sql_text(stamp.time), sql_text(stamp.commit_id));
}

}  // namespace

Stamp stamp_of(const Commit& commit) {
  constexpr std::int64_t second = 1'000'000;
  const std::int64_t micros = (commit.created_at % second + second) % second;
  std::string time = instant_text((commit.created_at - micros) / 1000);
  time.pop_back();
  // Of one width, so that SQLite's order of text is the order of time.
  return {commit.id, fmt::format("{}.{:06}Z", time, micros)};
}

Table commits_table() {
  const auto column = [](const char* name, Slot slot, Scalar scalar) {
    return Column{name, name, slot, {.scalar = scalar}};
  };
  return {
      .name = commits_name,
      .role = Table::Role::commits,
      .type_id = "commits",
      .columns = {column("position", 0, Scalar::i64), column("committed_at", 1, Scalar::datetime),
                  column("actor", 2, Scalar::string), column("message", 3, Scalar::string)}};
}

std::vector<std::string> commits_in_order(Replica& db) {
  const Replica::Rows rows = db.query(
      fmt::format("SELECT commit_id FROM {} ORDER BY position", db.qualified(commits_name)));
  return vector_of(rows,
                   [](const auto& row) { return row[0].substr(0, row[0].find(repeat_mark)); });
}

CommitRows::CommitRows(Replica& db) {
  for (auto& row :
       db.query(fmt::format("SELECT position, commit_id, {} FROM {} ORDER BY position DESC, "
                            "committed_at DESC LIMIT 1",
                            fmt::format(fmt::runtime(db.dialect.time_as_text), "committed_at"),
                            db.qualified(commits_name)))) {
    position_ = static_cast<std::int64_t>(parse_count(row[0]).value_or(0));
    latest_ = {std::move(row[1]), std::move(row[2])};
  }
}

CommitRows::Row CommitRows::next(Replica& db, const Commit& commit, bool baseline) {
  if (baseline && latest_.commit_id.substr(0, latest_.commit_id.find(repeat_mark)) == commit.id)
    return {latest_};
  Stamp stamp = stamp_of(commit);
  position_ = std::max(commit.version, position_ + 1);
  if (position_ > commit.version) {
    if (baseline || !seen_) {
      db.rows().flush();
      seen_.emplace();
      for (auto& row : db.query(fmt::format("SELECT commit_id FROM {} WHERE position >= {}",
                                            db.qualified(commits_name), commit.version))) {
        seen_->insert(std::move(row[0]));
      }
    }
    const bool again = seen_->contains(commit.id);
    if (again) stamp.commit_id += fmt::format("{}{}", repeat_mark, position_);
    // Or a version would end before it began.
    if (again || baseline) stamp.time = std::max(stamp.time, latest_.time);
  }
  latest_ = stamp;
  const auto text = [](const std::optional<std::string>& value) {
    return value ? json_string(*value) : "";
  };
  return {stamp, fmt::format("{1}{0}\"{2}\"{0}{3}{0}{4}", field_separator, position_, stamp.time,
                             text(commit.actor), text(commit.message))};
}

void close_all_versions(Replica& db, const Table& history, const Stamp& stamp) {
  db.execute(closing_sql(db, history, stamp));
}

void align_versions(Replica& db, const TypeTables& target, const Stamp& stamp) {
  const std::string names = "_id" + target.history->for_columns("{0}");
  const std::string theirs = "h._id" + target.history->for_columns("h.{0}");
  std::string ours = "t._id";
  for (const Column& column : target.history->columns) {
    if (column.slot) ours += ", t." + sql_name(target.table->column_at(*column.slot)->name);
  }
  const std::string table = db.qualified(target.table->name);
  const std::string history = db.qualified(target.history->name);
  db.execute(fmt::format(
      "{} AND NOT EXISTS (SELECT 1 FROM {} AS t WHERE t._id = h._id AND ({}) {} ({}))",
      closing_sql(db, *target.history, stamp), table, ours, db.dialect.same_as, theirs));
  db.execute(fmt::format(
      "INSERT INTO {0} ({1}, _valid_from, _commit_from) SELECT {2}, {3}, {4} FROM {5} AS t WHERE "
      "NOT EXISTS (SELECT 1 FROM {0} AS h WHERE h._id = t._id AND h._commit_to IS NULL)",
      history, names, ours, sql_text(stamp.time), sql_text(stamp.commit_id), table));
}

}  // namespace omnigraph::replica
