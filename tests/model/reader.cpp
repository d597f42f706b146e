#include "tests/model/reader.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace model {
namespace {

using Action = omnigraph::SchemaStep::Action;

ValueType type_stated(const nlohmann::json& json) {
  const auto* name = std::ranges::find(scalar_names, json.at("scalar").get<std::string>());
  return {static_cast<Scalar>(name - scalar_names.begin()), json.at("list"), json.at("nullable"),
          json.at("enum_values").size()};
}

// All at once, since two may trade their names.
template <class Map>
void rename_keys(Map& map, const std::map<std::string, std::string>& names) {
  Map renamed;
  for (auto& [name, value] : map)
    REQUIRE(renamed.emplace(names.contains(name) ? names.at(name) : name, value).second);
  map = std::move(renamed);
}

}  // namespace

Row row_of(const Type& type, const std::string& id, const Entity& entity) {
  Row row = type.ends ? Row{{"@from", in_quotes(entity.from)}, {"@to", in_quotes(entity.to)}}
                      : Row{{"k", in_quotes(id)}};
  for (const auto& [number, value] : entity.values) row[type.properties.at(number).name] = value;
  return row;
}

Row row_of(const omnigraph::Type& type, omnigraph::Image image) {
  const omnigraph::Fields fields{image};
  Row row;
  if (type.kind == omnigraph::Kind::edge) {
    row["@from"] = fields[omnigraph::from_slot];
    row["@to"] = fields[omnigraph::to_slot];
  }
  for (const omnigraph::Property& property : type.properties)
    row[property.name] = fields[property.slot];
  std::erase_if(row, [](const auto& entry) { return entry.second.empty(); });
  return row;
}

std::string text_of(const Row& row) {
  std::string text;
  for (const auto& [name, value] : row)
    text += fmt::format(" {}={:.40}({})", name, value, value.size());
  return text;
}

Reader::Reader(const State& state, bool told_all) : told_all_{told_all} {
  for (const auto& [number, type] : state.schema) {
    Table& table = tables_[type.name()];
    for (const auto& [own, property] : type.properties)
      table.columns[property.name] = property.type;
  }
  for (const auto& [key, entity] : state.entities) {
    const Type& type = state.schema.at(key.type);
    tables_[type.name()].rows[key.id] = row_of(type, key.id, entity);
  }
}

Reader::Reader(const omnigraph::Recorder::RecordedBlock& snapshot) : told_all_{true} {
  for (const omnigraph::Type* type : snapshot.catalog->change_order()) {
    Table& table = tables_[type->name];
    for (const omnigraph::Property& property : type->properties) {
      const omnigraph::ValueType& stored = property.type;
      const auto* name = std::ranges::find(scalar_names, name_of(stored.scalar));
      table.columns[property.name] = {static_cast<Scalar>(name - scalar_names.begin()), stored.list,
                                      stored.nullable, stored.words.size()};
    }
  }
  for (const auto& change : snapshot.changes)
    tables_[change.type->name].rows[change.id] = row_of(*change.type, change.after);
}

void Reader::rename_properties(const std::vector<omnigraph::SchemaStep>& steps) {
  std::map<std::string, std::map<std::string, std::string>> renames;
  for (const omnigraph::SchemaStep& step : steps) {
    if (step.action != Action::rename_property) continue;
    const auto json = nlohmann::json::parse(json_of(step));
    renames[json.at("type_name")][json.at("from")] = json.at("to");
  }
  for (const auto& [type, names] : renames) {
    rename_keys(tables_.at(type).columns, names);
    for (auto& [id, row] : tables_.at(type).rows) rename_keys(row, names);
  }
}

void Reader::take_step(const omnigraph::SchemaStep& step) {
  CAPTURE(json_of(step));
  const auto json = nlohmann::json::parse(json_of(step));
  if (step.action == Action::add_type)
    REQUIRE(tables_.emplace(json.at("name"), Table{.added = true}).second);
  if (step.action == Action::drop_type) REQUIRE(tables_.erase(json.at("name")) == 1);
  if (!json.contains("property_name")) return;
  Table& table = tables_.at(json.at("type_name"));
  const std::string name = json.at("property_name");
  REQUIRE(table.columns.contains(name) == (step.action != Action::add_property));
  ValueType& column = table.columns[name];
  if (step.action == Action::add_property) column = type_stated(json.at("property_type"));
  if (step.action == Action::extend_enum) column.words += json.at("added_values").size();
  if (step.action == Action::change_property_type) {
    const ValueType from = type_stated(json.at("from"));
    REQUIRE((told_all_ ? from == column : from.scalar == column.scalar));
    column = type_stated(json.at("to"));
    for (auto& [id, row] : table.rows) {
      if (row.contains(name)) row[name] = converted(row[name], from, column);
    }
  }
  if (step.action == Action::drop_property) {
    table.columns.erase(name);
    for (auto& [id, row] : table.rows) row.erase(name);
  }
}

void Reader::apply(const omnigraph::Recorder::RecordedBlock& block) {
  std::map<std::string, std::string> type_names;
  for (const omnigraph::Rename& rename : block.renamed_types) type_names[rename.from] = rename.to;
  rename_keys(tables_, type_names);
  bool renamed = false;
  for (const omnigraph::SchemaStep& step : block.schema_changes) {
    if (step.action == Action::rename_property && !std::exchange(renamed, true))
      rename_properties(block.schema_changes);
    take_step(step);
  }
  for (const auto& change : block.changes) {
    CAPTURE(change.id);
    REQUIRE((tables_.contains(change.type->name) || !told_all_));
    auto& rows = tables_.try_emplace(change.type->name, Table{.added = true}).first->second.rows;
    REQUIRE(text_of(rows[change.id]) == text_of(row_of(*change.type, change.before)));
    rows[change.id] = row_of(*change.type, change.after);
    if (change.op == omnigraph::Op::remove) rows.erase(change.id);
  }
}

// Leaves out what one of the two readers cannot know.
std::string Reader::text(const Reader& other) const {
  std::string text;
  for (const auto& [name, table] : tables_) {
    const auto twin = other.tables_.find(name);
    if (told_all_) text += name + "\n";
    for (const auto& [id, row] : table.rows)
      text += fmt::format("{} {}:{}\n", name, id, text_of(row));
    if (table.added || twin == other.tables_.end() || twin->second.added) continue;
    for (const auto& [column, type] : table.columns)
      text += fmt::format("{}.{} {}\n", name, column, told_all_ ? type.text() : "");
  }
  return text;
}

void Reader::require_holds(const Reader& wanted) const {
  REQUIRE(text(wanted) == wanted.text(*this));
}

}  // namespace model
