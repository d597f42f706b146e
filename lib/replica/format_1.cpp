#include "lib/replica/format_1.hpp"

#include <algorithm>
#include <set>

#include "lib/replica/columns.hpp"

namespace omnigraph::replica {
namespace {

using StepAction = SchemaStep::Action;

// The type as it was before `steps`, as far as its table tells. A dropped property gets a slot that
// no type has.
Type before_steps(Type type, const std::vector<SchemaStep>& steps) {
  std::map<std::string, Property> by_new_name;
  for (Property& property : type.properties) by_new_name.emplace(property.name, property);
  type.properties.clear();
  // Backwards, so that of several conversions the first one's `from` stands.
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->type_id != type.id) continue;
    if (step->action == StepAction::rename_type) {
      type.name = step->former_name;
    } else if (step->action == StepAction::add_property) {
      by_new_name.erase(step->property);
    } else if (step->action == StepAction::rename_property) {
      by_new_name.at(step->property).name = step->former_name;
    } else if (step->action == StepAction::drop_property) {
      type.properties.push_back({.name = step->property, .slot = type.slot_count});
    } else if (step->action == StepAction::change_property_type) {
      Property& property = by_new_name.at(step->property);
      property.type = plain_type(step->former_type);
      for (auto moved = type.retypings.rbegin(); moved != type.retypings.rend(); ++moved) {
        if (moved->successor == property.slot) property.slot = moved->slot;
      }
    }
  }
  for (auto& [name, property] : by_new_name) type.properties.push_back(std::move(property));
  std::ranges::sort(type.properties, {}, &Property::name);
  return type;
}

bool adopt_table(const Dialect& dialect, Table& table, const Type& type,
                 const Replica::Rows& columns) {
  Table expected{.columns = end_columns(type.kind)};
  plan_columns(dialect, nullptr, expected, type);
  const auto fits = [&](const Column& column, const std::vector<std::string>& found) {
    return column.name == found[0] &&
           (column.slot == type.slot_count || dialect.column_type(column.type) == found[1]);
  };
  if (!std::ranges::equal(expected.columns, columns, fits)) return false;
  table.type_id = type.id;
  table.columns = std::move(expected.columns);
  return true;
}

void guess_columns(const Dialect& dialect, Table& table, const Replica::Rows& columns) {
  for (const auto& found : columns) {
    const Slot slot = table.columns.size();
    const bool end = table.kind == Kind::edge && slot <= to_slot;
    Column column{found[0], end ? "" : found[0], slot};
    // The first scalar that has such a column.
    while (column.type.scalar < Scalar::json && dialect.column_type(column.type) != found[1])
      column.type.scalar = static_cast<Scalar>(static_cast<int>(column.type.scalar) + 1);
    table.columns.push_back(std::move(column));
  }
}

}  // namespace

void adopt_format_1(Replica& db, Mapping& mapping, const Block& block) {
  if (std::ranges::none_of(mapping.tables, [](const Table& t) { return t.type_id.empty(); }))
    return;
  std::set<std::string> added_or_dropped;
  std::map<std::pair<Kind, std::string>, Type> earlier;
  for (const SchemaStep& step : block.schema_changes) {
    if (step.action == StepAction::add_type) added_or_dropped.insert(step.type_id);
    if (step.action != StepAction::drop_type) continue;
    earlier[{step.kind, step.type_name}].id = step.type_id;
    added_or_dropped.insert(step.type_id);
  }
  for (const Type* type : block.catalog->change_order()) {
    if (added_or_dropped.contains(type->id)) continue;
    Type old = before_steps(*type, block.schema_changes);
    earlier[{old.kind, old.name}] = old;
  }

  for (Table& table : mapping.tables) {
    const auto columns = db.query("SELECT name, type FROM pragma_table_info(" +
                                  sql_text(table.name) + ") WHERE NOT pk ORDER BY cid");
    const auto type = earlier.find({table.kind, table.type_name});
    if (type != earlier.end() && added_or_dropped.contains(type->second.id)) {
      table.type_id = type->second.id;
    } else if (type == earlier.end() || !adopt_table(db.dialect, table, type->second, columns)) {
      guess_columns(db.dialect, table, columns);
    }
  }
  mapping.changed = true;
}

}  // namespace omnigraph::replica
