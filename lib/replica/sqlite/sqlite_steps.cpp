#include "lib/replica/sqlite/sqlite_steps.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <exception>
#include <set>

#include "lib/replica/sqlite/sqlite_dialect.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

// SQLite's ALTER TABLE takes one column at a time, cannot change a type, and parses the whole
// schema again after each. So a table's definition is edited directly, as SQLite's manual
// describes, with its rows set aside meanwhile if their stored form changes. All that uses the
// table stays. Only a column that the user's own objects may name goes through ALTER TABLE, which
// checks and mends them.
namespace omnigraph::replica {
namespace {

/// Sets one of SQLite's switches for as long as it lives.
class Switched {
 public:
  Switched(store::Database& db, int option, bool on) : handle_{db.handle()}, option_{option} {
    sqlite3_db_config(handle_, option_, -1, &before_);
    sqlite3_db_config(handle_, option_, on ? 1 : 0, nullptr);
  }
  Switched(const Switched&) = delete;
  Switched& operator=(const Switched&) = delete;
  ~Switched() { sqlite3_db_config(handle_, option_, before_, nullptr); }

 private:
  sqlite3* handle_;
  int option_;
  int before_ = 0;
};

// `text` and `real` are the two readings of a value that is not null.
std::string stored_as_json(std::string_view text, double real, const ValueType& type) {
  if (type.is_array() || type.is_integer()) return std::string{text};
  if (type.scalar == Scalar::boolean) return text != "0" ? "true" : "false";
  return type.is_number() ? fmt::format("{}", real) : json_string(text);
}

/// The SQL function `_omnigraph_convert(N, VALUE)`, which applies the Nth conversion.
class ConvertFunction {
 public:
  explicit ConvertFunction(store::Database& db) : db_{db} { db.check(define(call)); }
  ConvertFunction(const ConvertFunction&) = delete;
  ConvertFunction& operator=(const ConvertFunction&) = delete;
  ~ConvertFunction() { define(nullptr); }

  [[nodiscard]] std::string applied(const ColumnPlan::Conversion& conversion,
                                    std::string_view column) {
    conversions_.push_back(&conversion);
    return fmt::format("_omnigraph_convert({}, {})", conversions_.size() - 1, sql_name(column));
  }

  /// Runs `sql`, and throws what a conversion threw.
  void execute(const std::string& sql) {
    try {
      db_.execute(sql);
    } catch (const Error&) {
      if (failure_) std::rethrow_exception(failure_);
      throw;
    }
  }

 private:
  int define(void (*function)(sqlite3_context*, int, sqlite3_value**)) {
    return sqlite3_create_function(db_.handle(), "_omnigraph_convert", 2, SQLITE_UTF8, this,
                                   function, nullptr, nullptr);
  }

  static void call(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
    auto& self = *static_cast<ConvertFunction*>(sqlite3_user_data(context));
    sqlite3_value* value = arguments[1];
    if (sqlite3_value_type(value) == SQLITE_NULL) return;
    try {
      const auto& conversion =
          *self.conversions_.at(static_cast<std::size_t>(sqlite3_value_int(arguments[0])));
      const double real = sqlite3_value_double(value);
      const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
      const std::string json = conversion.convert(
          stored_as_json({text, static_cast<std::size_t>(sqlite3_value_bytes(value))}, real,
                         conversion.from.type));
      std::string scratch;
      // No conversion leads to a Blob.
      const SqliteValue result = sqlite_value(json, conversion.to.type, scratch);
      if (const auto* integer = std::get_if<std::int64_t>(&result)) {
        sqlite3_result_int64(context, *integer);
      } else if (const auto* number = std::get_if<double>(&result)) {
        sqlite3_result_double(context, *number);
      } else if (const auto* string = std::get_if<std::string_view>(&result)) {
        sqlite3_result_text64(context, string->data(), string->size(), SQLITE_TRANSIENT,
                              SQLITE_UTF8);
      }
    } catch (const std::exception& error) {
      self.failure_ = std::current_exception();
      sqlite3_result_error(context, error.what(), -1);
    }
  }

  store::Database& db_;
  std::vector<const ColumnPlan::Conversion*> conversions_;
  std::exception_ptr failure_;
};

/// Name, declared type, whether it is the key, and whether it is NOT NULL.
Database::Rows declared_columns(store::Database& db, const Table& table) {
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
  const Switched strict{db, SQLITE_DBCONFIG_DQS_DDL, false};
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
  const Database::Rows attached = sqlite_rows_of(db.prepare(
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

/// One table on its way through a plan. Each stage is done for all tables before the next.
class TableEdit {
 public:
  TableEdit(store::Database& db, const ColumnPlan& plan, bool force)
      : db_{&db}, plan_{&plan}, table_{plan.table}, force_{force} {}

  /// `alone` says that there is little else to do, so that ALTER TABLE is the faster way to drop.
  void alter_what_is_named(const UsersSql& users, bool alone) {
    for (const Column& column : plan_->dropped) {
      if (alone || users.may_name(*table_, column.name)) {
        drop_by_alter(*db_, *table_, column, force_);
      } else {
        dropped_.insert(column.name);
      }
    }
    for (const auto& [from, spare, to] : plan_->renamed) {
      if (users.may_name(*table_, from)) {
        rename(from, spare);
        parked_[to] = spare;
        names_now_[from] = spare;
      } else {
        new_names_[from] = to;
      }
    }
  }

  /// Returns the table's new definition. Afterwards its rows suit that.
  std::string set_rows_aside(ConvertFunction& convert, std::size_t number) {
    std::map<std::string, std::string> types;
    std::map<std::string, std::string> values;
    for (const Column& column : plan_->retyped) {
      types[edited_name(column.name)] = sqlite_dialect.column_type(column.type);
      values[edited_name(column.name)] = "NULL";
    }
    for (const auto& conversion : plan_->conversions) {
      values[edited_name(conversion.to.name)] =
          convert.applied(conversion, mapped(names_now_, conversion.from.name));
    }
    std::vector<std::string> parts;
    std::vector<std::string> selected;
    const auto declare = [&](const std::string& name, const std::string& type,
                             const std::string& rules, const std::string& value) {
      parts.push_back(
          fmt::format("{}{}{}{}", sql_name(name), type.empty() ? "" : " ", type, rules));
      selected.push_back(
          fmt::format("{} AS c{}", values.contains(name) ? values[name] : value, selected.size()));
    };
    for (const auto& row : declared_columns(*db_, *table_)) {
      if (dropped_.contains(row[0])) continue;
      const std::string name = mapped(new_names_, row[0]);
      declare(name, types.contains(name) ? types[name] : row[1],
              std::string{row[2] == "0" ? "" : " PRIMARY KEY"} + (row[3] == "0" ? "" : " NOT NULL"),
              sql_name(row[0]));
    }
    for (const Column& column : plan_->added)
      declare(column.name, sqlite_dialect.column_type(column.type), "", "NULL");

    if (!dropped_.empty() || !values.empty()) {
      aside_ = fmt::format("temp._omnigraph_aside_{}", number);
      convert.execute(
          fmt::format("CREATE TABLE {0} AS SELECT {1} FROM main.{2}; DELETE FROM main.{2}", aside_,
                      joined(selected, ", "), sql_name(table_->name)));
    }
    return fmt::format("CREATE TABLE {} ({})", sql_name(table_->name), joined(parts, ", "));
  }

  void put_rows_back() {
    if (aside_.empty()) return;
    db_->execute(fmt::format("INSERT INTO main.{0} SELECT * FROM {1}; DROP TABLE {1}",
                             sql_name(table_->name), aside_));
  }

  void finish_renames() {
    for (const auto& [to, spare] : parked_) rename(spare, to);
  }

 private:
  using NameMap = std::map<std::string, std::string>;

  static std::string mapped(const NameMap& map, const std::string& name) {
    const auto found = map.find(name);
    return found == map.end() ? name : found->second;
  }

  [[nodiscard]] std::string edited_name(const std::string& final_name) const {
    return mapped(parked_, final_name);
  }

  void rename(const std::string& from, const std::string& to) {
    alter_sqlite_table(*db_, *table_,
                       fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", sql_name(table_->name),
                                   sql_name(from), sql_name(to)),
                       force_);
  }

  store::Database* db_;
  const ColumnPlan* plan_;
  const Table* table_;
  bool force_;
  std::set<std::string> dropped_;  ///< By the edit, as are `new_names_` given.
  NameMap new_names_;
  NameMap parked_;     ///< From its final name, the spare one that a column has during the edit.
  NameMap names_now_;  ///< The same from its first name.
  std::string aside_;  ///< The table that has the rows meanwhile, if any.
};

void replace_definitions(store::Database& db, const std::map<std::string, std::string>& by_table) {
  const std::int64_t version = db.integer("PRAGMA schema_version");
  const Switched writable{db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, true};
  for (const auto& row :
       sqlite_rows_of(db.prepare("SELECT name, rowid FROM sqlite_schema WHERE type = 'table'"))) {
    if (const auto found = by_table.find(row[0]); found != by_table.end())
      db.run("UPDATE sqlite_schema SET sql = ?2 WHERE rowid = ?1", row[1], found->second);
  }
  db.execute(
      fmt::format("PRAGMA schema_version = {}; PRAGMA writable_schema = RESET", version + 1));
}

}  // namespace

Database::Rows sqlite_rows_of(store::Statement statement) {
  Database::Rows rows;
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
  const Switched writable{db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, true};
  db.execute(sql);
  warn(fmt::format("the replica's table for type '{}' was altered in spite of an {}",
                   table.type_name, *refusal));
}

void reshape_sqlite_tables(store::Database& db, std::span<const ColumnPlan> plans, bool force) {
  const UsersSql users{db};
  const bool alone = plans.size() <= 2 && std::ranges::all_of(plans, [](const ColumnPlan& plan) {
                       return plan.dropped.size() <= 1;
                     });
  std::vector<TableEdit> edits;
  edits.reserve(plans.size());
  for (const ColumnPlan& plan : plans)
    edits.emplace_back(db, plan, force).alter_what_is_named(users, alone);
  {
    // A step is no change, so the user's triggers are not told of one.
    const Switched quiet{db, SQLITE_DBCONFIG_ENABLE_TRIGGER, false};
    ConvertFunction convert{db};
    std::map<std::string, std::string> definitions;
    for (std::size_t i = 0; i < plans.size(); ++i)
      definitions[plans[i].table->name] = edits[i].set_rows_aside(convert, i);
    replace_definitions(db, definitions);
    for (TableEdit& edit : edits) edit.put_rows_back();
  }
  for (TableEdit& edit : edits) edit.finish_renames();
}

void scan_sqlite_values(store::Database& db, const Table& table, std::span<const Column> columns,
                        const Database::ValueVisitor& visit) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(sql_name(column.name));
  auto row =
      db.prepare(fmt::format("SELECT {} FROM {}", joined(names, ", "), sql_name(table.name)));
  while (row.step()) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double real = row.real(static_cast<int>(i));
      if (const auto text = row.optional_text(static_cast<int>(i)))
        visit(i, stored_as_json(*text, real, columns[i].type));
    }
  }
}

}  // namespace omnigraph::replica
