#include "lib/replica/bookkeeping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/schema/parser.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph::replica {
namespace {

constexpr const char* position_table = "_omnigraph_position";
constexpr const char* tables_table = "_omnigraph_tables";
constexpr const char* columns_table = "_omnigraph_columns";
constexpr const char* settings_table = "_omnigraph_settings";
constexpr const char* stops_setting = "'stops_at_boundaries'";
constexpr std::array<std::string_view, 3> role_names{"current", "history", "commits"};

void create_if_missing(Replica& db, const char* table, std::string_view columns) {
  // PostgreSQL's IF NOT EXISTS needs the right to create even where there is nothing to do.
  if (!db.has_table(table))
    db.execute(fmt::format("CREATE TABLE {} ({})", db.qualified(table), columns));
}

void replace_rows(Replica& db, const char* table, const std::vector<std::string>& rows) {
  db.execute("DELETE FROM " + db.qualified(table));
  if (!rows.empty())
    db.execute(fmt::format("INSERT INTO {} VALUES {}", db.qualified(table), joined(rows, ",")));
}

// Format 1 lists only the first four columns, and has no table of columns.
bool is_format_1(const std::map<std::string, std::string>& definitions) {
  const auto found = definitions.find(tables_table);
  return found != definitions.end() && found->second.find("type_id") == std::string::npos;
}

// Which names PostgreSQL puts in quotes depends on its version and its settings.
std::string without_quotes(std::string definition) {
  std::erase(definition, '"');
  return definition;
}

void load_columns(Replica& db, std::list<Table>& tables) {
  std::map<std::string_view, Table*> by_name;
  for (Table& table : tables) by_name[table.name] = &table;
  for (auto& row : db.query(fmt::format(
           "SELECT table_name, column_name, property, slot, value_type FROM {} ORDER BY ordinal",
           db.qualified(columns_table)))) {
    const auto table = by_name.find(row[0]);
    if (table == by_name.end()) continue;
    Scanner type{row[4], columns_table};
    table->second->columns.push_back(
        {std::move(row[1]), std::move(row[2]), parse_count(row[3]), parse_value_type(type)});
  }
}

}  // namespace

std::optional<std::string> cursor_if_any(Replica& db) {
  if (!db.has_table(position_table)) return std::nullopt;
  auto rows = db.query("SELECT cursor FROM " + db.qualified(position_table));
  if (rows.size() != 1) return std::nullopt;
  return std::move(rows[0][0]);
}

std::optional<std::string> saved_cursor(Replica& db) {
  auto cursor = cursor_if_any(db);
  if (!cursor && (db.has_table(position_table) || db.has_table(tables_table)))
    throw damaged_position(db.label, "is missing");
  return cursor;
}

void identify_rows(Replica& db, std::string_view table) {
  if (const std::string_view sql = db.dialect.identify_rows; !sql.empty())
    db.execute(fmt::format(fmt::runtime(sql), db.qualified(table)));
}

std::optional<SavedPosition> saved_position(Replica& db) {
  const auto cursor = saved_cursor(db);
  if (!cursor) return std::nullopt;
  const Mapping mapping = Mapping::load(db);
  SavedPosition position{
      *cursor, mapping.stops_at_boundaries ? SchemaChanges::evolving : SchemaChanges::all};
  if (mapping.damage) position.damage = "its position " + *mapping.damage;
  return position;
}

void save_cursor(Replica& db, const std::string& cursor) {
  replace_rows(db, position_table, {fmt::format("({})", sql_text(cursor))});
}

Mapping Mapping::load(Replica& db) {
  Mapping mapping;
  const auto definitions = db.definitions();
  mapping.stops_at_boundaries = definitions.contains(settings_table) &&
                                !db.query(fmt::format("SELECT 1 FROM {} WHERE name = {}",
                                                      db.qualified(settings_table), stops_setting))
                                     .empty();
  const bool format_1 = is_format_1(definitions);
  const bool listed =
      definitions.contains(tables_table) && (format_1 || definitions.contains(columns_table));
  mapping.changed = !listed || !definitions.contains(position_table);
  if (!listed) {
    if (definitions.contains(position_table)) mapping.damage = "has lost its list of tables";
    return mapping;
  }

  std::vector<Table> lost;
  std::set<std::string> live_types;
  for (auto& row : db.query(fmt::format(
           "SELECT kind, type_name, table_name, definition, {} FROM {} ORDER BY table_name",
           format_1 ? "'', 'current'" : "type_id, role", db.qualified(tables_table)))) {
    Table table{.name = std::move(row[2]),
                .role = row[5] == role_names[1]   ? Table::Role::history
                        : row[5] == role_names[2] ? Table::Role::commits
                                                  : Table::Role::current,
                .kind = row[0] == name_of(Kind::edge) ? Kind::edge : Kind::node,
                .type_name = std::move(row[1]),
                .type_id = std::move(row[4]),
                .definition = std::move(row[3])};
    if (table.role == Table::Role::current) live_types.insert(table.type_id);
    const auto found = definitions.find(lowered(table.name));
    if (found != definitions.end() &&
        without_quotes(found->second) == without_quotes(table.definition)) {
      mapping.tables.push_back(std::move(table));
    } else {
      lost.push_back(std::move(table));
    }
  }
  for (const Table& table : lost) {
    mapping.changed = true;
    // The history of a dropped type is the user's to remove.
    if (table.role != Table::Role::history || live_types.contains(table.type_id))
      mapping.damage = fmt::format("is void: table '{}' was dropped or altered", table.name);
  }
  if (!format_1) load_columns(db, mapping.tables);
  return mapping;
}

void Mapping::save(Replica& db) {
  const auto definitions = db.definitions();
  if (!definitions.contains(position_table)) {
    create_if_missing(db, position_table, "cursor TEXT NOT NULL");
    identify_rows(db, position_table);
  }
  create_if_missing(db, settings_table, "name TEXT PRIMARY KEY");
  std::vector<std::string> settings;
  if (stops_at_boundaries) settings.push_back(fmt::format("({})", stops_setting));
  replace_rows(db, settings_table, settings);
  changed = false;
  // Until a block tells what the tables of format 1 stand for, their list stays as it is.
  if (std::ranges::any_of(tables, [](const Table& table) { return table.type_id.empty(); })) return;
  if (is_format_1(definitions)) db.execute("DROP TABLE " + db.qualified(tables_table));
  create_if_missing(db, tables_table,
                    "kind TEXT, type_name TEXT, table_name TEXT PRIMARY KEY, "
                    "definition TEXT NOT NULL, type_id TEXT NOT NULL, role TEXT NOT NULL");
  create_if_missing(db, columns_table,
                    "table_name TEXT NOT NULL, column_name TEXT NOT NULL, property TEXT NOT NULL, "
                    "slot INTEGER, value_type TEXT NOT NULL, ordinal INTEGER PRIMARY KEY");
  std::vector<std::string> table_rows;
  std::vector<std::string> column_rows;
  for (Table& table : tables) {
    table.definition = definitions.at(lowered(table.name));
    table_rows.push_back(fmt::format(
        "('{}',{},{},{},{},'{}')", table.role == Table::Role::commits ? "" : name_of(table.kind),
        sql_text(table.type_name), sql_text(table.name), sql_text(table.definition),
        sql_text(table.type_id), role_names.at(static_cast<std::size_t>(table.role))));
    for (const Column& column : table.columns) {
      column_rows.push_back(fmt::format("({},{},{},{},'{}',{})", sql_text(table.name),
                                        sql_text(column.name), sql_text(column.property),
                                        column.slot ? std::to_string(*column.slot) : "NULL",
                                        column.type.text(), column_rows.size()));
    }
  }
  replace_rows(db, tables_table, table_rows);
  replace_rows(db, columns_table, column_rows);
}

bool Mapping::keeps_history() const {
  return std::ranges::count(tables, Table::Role::commits, &Table::role) > 0;
}

}  // namespace omnigraph::replica
