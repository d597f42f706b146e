#include "lib/sql/tables.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "lib/replica/columns.hpp"
#include "lib/replica/names.hpp"
#include "lib/sql/search.hpp"

namespace omnigraph::sql {
namespace {

using replica::sqlite_dialect;

ColumnRole role_of(const TypeLife& life, Slot slot, replica::Table::Role table) {
  if (!life.is_end(slot)) return spells_id(life.last(), slot) ? ColumnRole::key : ColumnRole::none;
  if (table == replica::Table::Role::history) return ColumnRole::none;
  return slot == from_slot ? ColumnRole::from : ColumnRole::to;
}

// The columns of a replica's table that has been through these forms of the type, oldest first.
std::vector<TableColumn> columns_after(const TypeLife& life, replica::Table::Role role,
                                       const std::vector<const Type*>& forms) {
  // A table that is too wide can still be listed. SQLite refuses it when a query names it.
  replica::Dialect dialect = sqlite_dialect;
  dialect.max_columns = SIZE_MAX;
  replica::Table table{.role = role, .columns = replica::end_columns(life.last().kind)};
  std::vector<std::vector<Slot>> slots;
  if (life.last().kind == Kind::edge) slots = {{from_slot}, {to_slot}};
  for (const Type* type : forms) {
    if (!has_shape_of(table, *type, replica::Pairing::by_slot))
      plan_columns(dialect, nullptr, table, *type);
    // A history table loses no column, so each keeps its place.
    slots.resize(table.columns.size());
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const std::optional<Slot>& slot = table.columns[i].slot;
      if (!slot) continue;
      const Slot last = replica::latest_slot(life.last(), *slot);
      if (slots[i].empty() || slots[i].back() != last) slots[i].push_back(last);
    }
  }
  std::vector<TableColumn> columns{{"_id", "TEXT", ColumnRole::id}};
  for (std::size_t i = 0; i < slots.size(); ++i) {
    columns.push_back({table.columns[i].name, dialect.column_type(table.columns[i].type),
                       role_of(life, slots[i].front(), role), false, slots[i]});
  }
  return columns;
}

}  // namespace

std::vector<TableColumn> state_columns(Session& session, TypeLife& life) {
  auto columns = columns_after(life, replica::Table::Role::current, {&life.last()});
  replica::Names names{sqlite_dialect};
  for (const char* name : {"_from", "_to"}) names.reserve(name);
  for (const TableColumn& column : columns) names.take(column.name);
  columns.push_back({names.claim("_at"), "TEXT", ColumnRole::argument, true});

  std::set<Slot> dropped{life.last().dropped_slots.begin(), life.last().dropped_slots.end()};
  if (dropped.empty()) return columns;
  for (const store::CommitRow& commit : session.schema_commits()) {
    const std::vector<const Property*>& properties = life.shape_at(commit.seq).properties;
    for (Slot slot = 0; slot < properties.size(); ++slot) {
      const Property* property = properties[slot];
      if (property == nullptr || dropped.erase(slot) == 0) continue;
      const std::string declared = sqlite_dialect.column_type(property->type);
      columns.push_back({names.claim(property->name), declared, ColumnRole::none, true, {slot}});
    }
  }
  return columns;
}

std::vector<TableColumn> history_columns(Session& session, TypeLife& life) {
  std::vector<const Type*> forms;
  for (const store::CommitRow& commit : session.schema_commits()) {
    if (commit.seq < session.oldest().catalog) break;
    if (const Type* type = life.shape_at(commit.seq).type) forms.push_back(type);
  }
  std::ranges::reverse(forms);
  auto columns = columns_after(life, replica::Table::Role::history, forms);
  const auto& [valid_from, valid_to, commit_from, commit_to] = replica::version_columns;
  columns.insert(columns.end(), {{std::string{valid_from}, "TEXT", ColumnRole::time},
                                 {std::string{valid_to}, "TEXT"},
                                 {std::string{commit_from}, "TEXT", ColumnRole::commit},
                                 {std::string{commit_to}, "TEXT"}});
  return columns;
}

std::vector<NamedTable> tables_of(Session& session) {
  // The types that exist come first, and then the dropped ones, newest first.
  std::vector<TypeNumber> types;
  std::vector<std::string> wanted;
  for (const Type& type : session.catalog->declarations()) {
    if (type.kind == Kind::interface) continue;
    types.push_back(type.number);
    wanted.push_back(sqlite_dialect.table_name(type.name));
  }
  const std::size_t live = types.size();
  replica::Names names{sqlite_dialect};
  wanted = names.claim_all(std::move(wanted));
  const std::vector<Lineage>& lineages = session.catalog->lineages();
  for (std::size_t number = lineages.size(); number-- > 0;) {
    if (!lineages[number].dropped || lineages[number].kind == Kind::interface) continue;
    types.push_back(static_cast<TypeNumber>(number));
    wanted.push_back(names.claim(sqlite_dialect.table_name(lineages[number].names.back())));
  }

  std::vector<NamedTable> tables;
  tables.reserve(2 * types.size() + 4);
  for (std::size_t i = 0; i < types.size(); ++i)
    tables.push_back({&session, wanted[i], std::bind_front(state_table, types[i]), i < live});
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string name = names.claim(wanted[i], "_history");
    tables.push_back({&session, name, std::bind_front(history_table, types[i])});
  }
  for (const auto& [name, make] :
       {std::pair{"changes", &changes_table}, {"commits", &commits_table}}) {
    const bool is_free = !names.taken(name);
    if (is_free) tables.push_back({&session, name, make});
    tables.push_back({&session, names.claim(std::string{"_omnigraph_"} + name), make, !is_free});
  }
  return tables;
}

}  // namespace omnigraph::sql
