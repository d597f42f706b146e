#include "lib/sql/tables.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lib/replica/names.hpp"
#include "lib/replica/table.hpp"
#include "lib/sql/search.hpp"

namespace omnigraph::sql {
namespace {

using replica::sqlite_dialect;

/// Gives properties their columns by a replica's rules: a column keeps its name until its property
/// is renamed, and a name that is taken gets a number.
class ColumnLayout {
 public:
  ColumnLayout(TypeLife& life, bool is_history) : life_{life}, is_history_{is_history} {
    result_.columns.push_back({"_id", "TEXT", ColumnRole::id});
    if (life.last().kind != Kind::edge) return;
    append({"_from", "TEXT", is_history ? ColumnRole::none : ColumnRole::from}, from_slot);
    append({"_to", "TEXT", is_history ? ColumnRole::none : ColumnRole::to}, to_slot);
  }

  void append(TableColumn column, Slot slot) {
    result_.columns.push_back(std::move(column));
    result_.slots.push_back(slot);
  }

  /// Adds the properties of `shape` that have no column yet. Unless they are to be hidden, the
  /// others take the names and types that they have there.
  void take(const TypeLife::Shape& shape, bool hidden = false) {
    std::map<std::string_view, Slot> by_name;
    for (Slot slot = 0; slot < shape.properties.size(); ++slot) {
      if (shape.properties[slot] != nullptr && !(hidden && placed_.contains(slot)))
        by_name[shape.properties[slot]->name] = slot;
    }
    std::vector<std::size_t> unnamed;
    std::vector<std::string> wanted;
    for (const auto& [name, slot] : by_name) {
      if (is_history_) take_former_column(shape, slot);
      const auto [place, added] = placed_.try_emplace(slot, result_.columns.size(), "");
      auto& [index, property] = place->second;
      if (added)
        append({{}, {}, spells_id(life_.last(), slot) ? ColumnRole::key : ColumnRole::none, hidden},
               slot);
      result_.columns[index].declared_type =
          sqlite_dialect.column_type(shape.properties[slot]->type);
      if (std::exchange(property, name) == name) continue;
      result_.columns[index].name.clear();
      unnamed.push_back(index);
      wanted.emplace_back(name);
    }
    if (unnamed.empty()) return;
    wanted = names_in_use().claim_all(std::move(wanted));
    for (std::size_t i = 0; i < unnamed.size(); ++i) result_.columns[unnamed[i]].name = wanted[i];
  }

  [[nodiscard]] replica::Names names_in_use() const {
    replica::Names names{sqlite_dialect};
    for (const char* name : {"_from", "_to"}) names.reserve(name);
    for (const TableColumn& column : result_.columns) names.take(column.name);
    if (is_history_) {
      for (const std::string_view name : replica::version_columns) names.reserve(name);
    }
    return names;
  }

  [[nodiscard]] EntityColumns finish() { return std::move(result_); }

 private:
  // A property that comes back with its name and type has its old column.
  void take_former_column(const TypeLife::Shape& shape, Slot slot) {
    const Property& property = *shape.properties[slot];
    const ValueType type = replica::plain_type(property.type);
    types_[slot] = type;
    if (placed_.contains(slot)) return;
    const auto former = std::ranges::find_if(placed_, [&](const auto& entry) {
      return shape.properties[entry.first] == nullptr && entry.second.second == property.name &&
             types_.at(entry.first) == type;
    });
    if (former == placed_.end()) return;
    result_.later_slots.emplace(former->second.first, slot);
    placed_.emplace(slot, former->second);
    placed_.erase(former);
  }

  TypeLife& life_;
  bool is_history_;
  EntityColumns result_;
  std::map<Slot, std::pair<std::size_t, std::string>> placed_;  ///< Its column, and its name then.
  std::map<Slot, ValueType> types_;
};

}  // namespace

EntityColumns state_columns(Session& session, TypeLife& life) {
  ColumnLayout layout{life, false};
  layout.take(life.shape_at(life.last_schema()));
  layout.append({layout.names_in_use().claim("_at"), "TEXT", ColumnRole::argument, true}, 0);
  if (!life.last().dropped_slots.empty()) {
    for (const store::CommitRow& commit : session.schema_commits())
      layout.take(life.shape_at(commit.seq), true);
  }
  return layout.finish();
}

EntityColumns history_columns(Session& session, TypeLife& life) {
  ColumnLayout layout{life, true};
  const std::vector<store::CommitRow>& commits = session.schema_commits();
  for (auto commit = commits.rbegin(); commit != commits.rend(); ++commit) {
    if (commit->seq >= session.oldest().catalog) layout.take(life.shape_at(commit->seq));
  }
  return layout.finish();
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
    tables.push_back(
        {wanted[i], [&session, type = types[i]] { return state_table(session, type); }, i < live});
  for (std::size_t i = 0; i < types.size(); ++i) {
    tables.push_back({names.claim(wanted[i], "_history"),
                      [&session, type = types[i]] { return history_table(session, type); }});
  }
  for (const auto& [name, make] :
       {std::pair{"changes", &changes_table}, {"commits", &commits_table}}) {
    const auto made = [&session, make = make] { return make(session); };
    const bool is_free = !names.taken(name);
    if (is_free) tables.push_back({name, made});
    tables.push_back({names.claim(std::string{"_omnigraph_"} + name), made, !is_free});
  }
  return tables;
}

}  // namespace omnigraph::sql
