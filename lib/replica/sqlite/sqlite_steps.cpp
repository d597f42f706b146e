#include "lib/replica/sqlite/sqlite_steps.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

#include "lib/io/at_exit.hpp"
#include "lib/replica/sqlite/sqlite_dialect.hpp"
#include "lib/replica/sqlite/sqlite_rows.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"
#include "store/base/vector_of.hpp"

// SQLite's ALTER TABLE takes one column at a time, cannot change a type, and parses the whole
// schema again after each. So a table's definition is edited directly, as SQLite's manual
// describes, with its rows set aside meanwhile if their stored form changes. All that uses the
// table stays. Only a column that the user's own objects may name goes through ALTER TABLE, which
// checks and mends them.
namespace omnigraph::replica {
namespace {

// Sets one of SQLite's switches for as long as the result lives.
AtExit switched(store::Database& db, int option, bool on) {
  int before = 0;
  sqlite3_db_config(db.handle(), option, -1, &before);
  sqlite3_db_config(db.handle(), option, on ? 1 : 0, nullptr);
  return AtExit{[&db, option, before] { sqlite3_db_config(db.handle(), option, before, nullptr); }};
}

// Empty for null.
std::string json_in(const store::Statement& row, int column, const ValueType& type) {
  // SQLite's text of a REAL has only 15 digits.
  const double real = row.real(column);
  const auto text = row.optional_text(column);
  if (!text) return {};
  if (type.is_array() || type.is_integer()) return *text;
  if (type.scalar == Scalar::boolean) return *text != "0" ? "true" : "false";
  return type.is_number() ? fmt::format("{}", real) : json_string(*text);
}

/// Name, declared type, whether it is the key, and whether it is NOT NULL.
Replica::Rows declared_columns(store::Database& db, const Table& table) {
  auto statement = db.prepare(R"(SELECT name, type, pk, "notnull" FROM pragma_table_info(?1))");
  statement.with(table.name);
  return sqlite_rows_of(std::move(statement));
}

// SQLite's reason, if it refuses `sql` for what it says, and not for the state of the disk.
std::optional<std::string> refusal_of(store::Database& db, const std::string& sql) {
  std::optional<std::string> refusal;
  // A DROP COLUMN that fails on a view has already changed the table's definition.
  db.execute("SAVEPOINT attempt");
  try {
    db.execute(sql);
  } catch (const Error&) {
    if (sqlite3_errcode(db.handle()) != SQLITE_ERROR) throw;
    refusal = sqlite3_errmsg(db.handle());
    db.execute("ROLLBACK TO attempt");
  }
  db.execute("RELEASE attempt");
  return refusal;
}

NeedsBaseline refused_step(const Table& table, const std::string& refusal) {
  return NeedsBaseline{
      {ErrorKind::conflict,
       fmt::format("cannot alter the replica's table for type '{}': {}", table.type_name, refusal),
       "drop or change what stands in the way, or run it with --on-gap baseline"}};
}

// False if the index or trigger no longer fits its table.
bool restore_attached(store::Database& db, const Table& table, const std::string& kind,
                      const std::string& name, const std::string& sql) {
  // Otherwise a quoted name that is gone would pass for a string.
  const AtExit strict = switched(db, SQLITE_DBCONFIG_DQS_DDL, false);
  if (refusal_of(db, sql)) return false;
  std::vector<std::string> updates;
  for (const auto& row : declared_columns(db, table))
    updates.push_back(sql_name(row[0]) + " = NULL");
  // A trigger is only checked when a statement that fires it is compiled.
  if (!refusal_of(db, fmt::format("EXPLAIN INSERT INTO {0} DEFAULT VALUES; EXPLAIN DELETE FROM {0};"
                                  "EXPLAIN UPDATE {0} SET {1}",
                                  sql_name(table.name), joined(updates, ", ")))) {
    return true;
  }
  db.execute(fmt::format("DROP {} {}", kind, sql_name(name)));
  return false;
}

void drop_by_alter(store::Database& db, const Table& table, const Column& column, bool force) {
  const std::string sql =
      fmt::format("ALTER TABLE {} DROP COLUMN {}", sql_name(table.name), sql_name(column.name));
  const auto refusal = refusal_of(db, sql);
  if (!refusal) return;
  if (!force) throw refused_step(table, *refusal);
  const Replica::Rows attached = sqlite_rows_of(db.prepare(
      fmt::format("SELECT type, name, sql FROM sqlite_schema WHERE tbl_name = {} COLLATE NOCASE"
                  " AND type IN ('index', 'trigger') AND sql NOT NULL",
                  sql_text(table.name))));
  for (const auto& row : attached) db.execute(fmt::format("DROP {} {}", row[0], sql_name(row[1])));
  alter_sqlite_table(db, table, sql, true);
  for (const auto& row : attached) {
    if (restore_attached(db, table, row[0], row[1], row[2])) continue;
    warn(fmt::format("removed {} '{}' from the replica, since {}.{} is dropped; it was: {}", row[0],
                     row[1], table.type_name, column.property, row[2]));
  }
}

/// The SQL of the user's views, triggers, indexes and foreign keys.
class UsersSql {
 public:
  explicit UsersSql(store::Database& db) {
    for (const auto& row : sqlite_rows_of(db.prepare(
             "SELECT sql FROM sqlite_schema AS s WHERE CASE type"
             " WHEN 'table' THEN sql LIKE '%references%'"
             "   AND EXISTS (SELECT 1 FROM pragma_foreign_key_list(s.name))"
             " WHEN 'index' THEN sql NOT NULL AND name NOT GLOB '_omnigraph_*' ELSE 1 END"))) {
      text_ += lowered(row[0]) + '\n';
    }
  }

  /// It errs towards yes.
  [[nodiscard]] bool may_name(const Table& table, std::string_view column) const {
    return has(table.name) && has(column);
  }

 private:
  [[nodiscard]] bool has(std::string_view name) const {
    // A quote inside a name is spelled in several ways.
    return !text_.empty() &&
           text_.find(lowered(name.substr(0, name.find_first_of("\"'`")))) != std::string::npos;
  }

  std::string text_;
};

/// One table on its way through a plan, once ALTER TABLE has dropped what it must. Each stage is
/// done for all tables before the next.
class TableEdit {
 public:
  TableEdit(store::Database& db, const ColumnPlan& plan, bool force)
      : db_{&db}, plan_{&plan}, name_{sql_name(plan.table->name)}, force_{force} {}

  /// Returns the table's new definition. Afterwards its rows, if it still has them, suit that.
  std::string prepare(const UsersSql& users, std::size_t number) {
    std::vector<std::string> parts;
    std::vector<std::string> kept;
    bool rewrites = !plan_->retyped.empty() || !plan_->conversions.empty();
    for (const auto& row : declared_columns(*db_, *plan_->table)) {
      const std::string& name = row[0];
      if (std::ranges::count(plan_->dropped, name, &Column::name) > 0) {
        rewrites = true;
        continue;
      }
      const auto renaming = std::ranges::find(plan_->renamed, name, &ColumnPlan::Renaming::from);
      const std::string& new_name = renaming == plan_->renamed.end() ? name : renaming->to;
      const bool parks = new_name != name && users.may_name(*plan_->table, name);
      if (parks) parked_.push_back(*renaming);
      const auto retyped = std::ranges::find(plan_->retyped, new_name, &Column::name);
      const bool keeps_type = retyped == plan_->retyped.end();
      parts.push_back(declared_column(
          parks ? renaming->spare : new_name,
          keeps_type ? row[1] : sqlite_dialect.column_type(retyped->type),
          std::string{row[2] == "0" ? "" : " PRIMARY KEY"} + (row[3] == "0" ? "" : " NOT NULL")));
      kept.push_back(fmt::format("{} AS {}", sql_name(name), copy_of(name)));
      add_value(new_name, keeps_type ? copy_of(name) : "NULL");
    }
    for (const Column& column : plan_->added) {
      parts.push_back(declared_column(column.name, sqlite_dialect.column_type(column.type)));
      add_value(column.name, "NULL");
    }
    if (rewrites) set_rows_aside(kept, number);
    for (const auto& [from, spare, to] : parked_) rename(from, spare);
    return fmt::format("CREATE TABLE {} ({})", name_, joined(parts, ", "));
  }

  void put_rows_back() {
    if (aside_.empty()) return;
    const std::string insert =
        fmt::format("INSERT INTO main.{} SELECT {} FROM {}", name_, joined(values_, ", "), aside_);
    if (plan_->conversions.empty()) {
      db_->execute(insert);
    } else {
      insert_converted(insert + " WHERE rowid = ?1");
    }
    db_->execute("DROP TABLE " + aside_);
  }

  void finish_renames() {
    for (const auto& [from, spare, to] : parked_) rename(spare, to);
  }

 private:
  // A column's name among the rows that are set aside. One called `rowid` would hide theirs.
  static std::string copy_of(const std::string& column) { return sql_name("old " + column); }

  // Notes what a column gets when the rows come back: a converted value, or else `otherwise`.
  void add_value(const std::string& new_name, const std::string& otherwise) {
    const auto& all = plan_->conversions;
    const auto found =
        std::ranges::find_if(all, [&](const auto& one) { return one.to.name == new_name; });
    values_.push_back(found == all.end() ? otherwise : fmt::format("?{}", found - all.begin() + 2));
  }

  void set_rows_aside(const std::vector<std::string>& columns, std::size_t number) {
    aside_ = fmt::format("temp._omnigraph_aside_{}", number);
    db_->execute(fmt::format("CREATE TABLE {0} AS SELECT {1} FROM main.{2}; DELETE FROM main.{2}",
                             aside_, joined(columns, ", "), name_));
  }

  // `sql` takes a row's number, and then a value for each conversion.
  void insert_converted(const std::string& sql) {
    const auto& conversions = plan_->conversions;
    std::string sources;
    for (const auto& conversion : conversions) sources += ", " + copy_of(conversion.from.name);
    auto row = db_->prepare(fmt::format("SELECT rowid{} FROM {}", sources, aside_));
    auto insert = db_->prepare(sql);
    std::vector<std::string> values(conversions.size());
    std::vector<std::string> scratch(conversions.size());
    while (row.step()) {
      insert.with(row.integer(0));
      for (std::size_t i = 0; i < conversions.size(); ++i) {
        const auto& [from, to, convert] = conversions[i];
        values[i] = convert(json_in(row, static_cast<int>(i + 1), from.type));
        bind_sqlite_value(insert, static_cast<int>(i + 2), values[i], to.type, scratch[i]);
      }
      insert.step();
    }
  }

  void rename(const std::string& from, const std::string& to) {
    alter_sqlite_table(
        *db_, *plan_->table,
        fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", name_, sql_name(from), sql_name(to)),
        force_);
  }

  store::Database* db_;
  const ColumnPlan* plan_;
  std::string name_;  ///< As SQL.
  bool force_;
  /// Those that go through ALTER TABLE. They have their spare names during the edit.
  std::vector<ColumnPlan::Renaming> parked_;
  std::vector<std::string> values_;  ///< For each column of the new definition.
  std::string aside_;                ///< The table that has the rows meanwhile, if any.
};

void replace_definitions(store::Database& db, const std::map<std::string, std::string>& by_table) {
  const std::int64_t version = db.integer("PRAGMA schema_version");
  const AtExit writable = switched(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, true);
  for (const auto& row :
       sqlite_rows_of(db.prepare("SELECT name, rowid FROM sqlite_schema WHERE type = 'table'"))) {
    if (const auto found = by_table.find(row[0]); found != by_table.end())
      db.run("UPDATE sqlite_schema SET sql = ?2 WHERE rowid = ?1", row[1], found->second);
  }
  db.execute(
      fmt::format("PRAGMA schema_version = {}; PRAGMA writable_schema = RESET", version + 1));
}

}  // namespace

Replica::Rows sqlite_rows_of(store::Statement statement) {
  Replica::Rows rows;
  while (statement.step()) {
    auto& values = rows.emplace_back();
    for (int i = 0; i < statement.columns(); ++i) values.push_back(statement.text(i));
  }
  return rows;
}

void alter_sqlite_table(store::Database& db, const Table& table, const std::string& sql,
                        bool force) {
  const auto refusal = refusal_of(db, sql);
  if (!refusal) return;
  if (!force) throw refused_step(table, *refusal);
  // With this switch, ALTER TABLE passes over the views and triggers that it would break.
  const AtExit writable = switched(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, true);
  db.execute(sql);
  warn(fmt::format("the replica's table for type '{}' was altered in spite of an {}",
                   table.type_name, *refusal));
}

void reshape_sqlite_tables(store::Database& db, std::span<const ColumnPlan> plans, bool force) {
  const UsersSql users{db};
  // Where there is little else to do, ALTER TABLE is the faster way to drop a column.
  const bool few = plans.size() <= 2 && std::ranges::all_of(plans, [](const ColumnPlan& plan) {
                     return plan.dropped.size() <= 1;
                   });
  std::vector<TableEdit> edits;
  edits.reserve(plans.size());
  for (const ColumnPlan& plan : plans) {
    for (const Column& column : plan.dropped) {
      if (few || users.may_name(*plan.table, column.name))
        drop_by_alter(db, *plan.table, column, force);
    }
    edits.emplace_back(db, plan, force);
  }
  {
    // A step is no change, so the user's triggers are not told of one.
    const AtExit quiet = switched(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, false);
    std::map<std::string, std::string> definitions;
    for (std::size_t i = 0; i < plans.size(); ++i)
      definitions[plans[i].table->name] = edits[i].prepare(users, i);
    replace_definitions(db, definitions);
    for (TableEdit& edit : edits) edit.put_rows_back();
  }
  for (TableEdit& edit : edits) edit.finish_renames();
}

void scan_sqlite_values(store::Database& db, const Table& table, std::span<const Column> columns,
                        const Replica::ValueVisitor& visit) {
  const auto names = vector_of(columns, [](const Column& column) { return sql_name(column.name); });
  auto row =
      db.prepare(fmt::format("SELECT {} FROM {}", joined(names, ", "), sql_name(table.name)));
  while (row.step()) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string json = json_in(row, static_cast<int>(i), columns[i].type);
      if (!json.empty()) visit(i, json);
    }
  }
}

}  // namespace omnigraph::replica
