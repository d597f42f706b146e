#include "lib/consume/replica_table.hpp"

#include <fmt/core.h>

#include <charconv>

#include "lib/text/json_text.hpp"
#include "lib/text/words.hpp"
#include "lib/value/value.hpp"

namespace omnigraph {
namespace {

struct Column {
  std::string name;
  std::string declaration;
};

std::string_view column_type(const ValueType& type) {
  if (type.is_array()) return " TEXT";
  // No affinity, since INTEGER would turn the text of a large U64 into an inexact REAL.
  if (type.scalar == Scalar::u64) return "";
  if (type.is_integer() || type.scalar == Scalar::boolean) return " INTEGER";
  if (type.is_number()) return " REAL";
  return type.scalar == Scalar::blob ? " BLOB" : " TEXT";
}

std::vector<Column> columns_of(const Type& type) {
  std::set<std::string> taken{"_id", "_from", "_to"};
  std::vector<Column> columns{{"_id", " TEXT PRIMARY KEY NOT NULL"}};
  if (type.kind == Kind::edge)
    columns.insert(columns.end(), {{"_from", " TEXT NOT NULL"}, {"_to", " TEXT NOT NULL"}});
  // Names that need no suffix get theirs first, so that no suffix takes one.
  std::vector<bool> plain;
  plain.reserve(type.properties.size());
  for (const Property& property : type.properties)
    plain.push_back(taken.insert(lowered(property.name)).second);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const Property& property = type.properties[i];
    columns.push_back({plain[i] ? property.name : claim_name(property.name, taken),
                       std::string{column_type(property.type)}});
  }
  return columns;
}

std::string upsert_sql(const std::string& table, const Type& type) {
  std::vector<std::string> marks;
  std::vector<std::string> updates;
  for (const Column& column : columns_of(type)) {
    marks.emplace_back("?");
    if (column.name != "_id")
      updates.push_back(fmt::format("{0} = excluded.{0}", sql_name(column.name)));
  }
  return fmt::format("INSERT INTO {} VALUES ({}) ON CONFLICT (_id) DO {}", sql_name(table),
                     joined(marks, ", "),
                     updates.empty() ? "NOTHING" : "UPDATE SET " + joined(updates, ", "));
}

}  // namespace

std::string sql_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string claim_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int suffix = 2; !taken.insert(lowered(name)).second; ++suffix)
    name = fmt::format("{}_{}", wanted, suffix);
  return name;
}

std::string table_definition(const std::string& table, const Type& type) {
  std::vector<std::string> parts;
  for (const auto& [name, declaration] : columns_of(type))
    parts.push_back(sql_name(name) + declaration);
  return fmt::format("CREATE TABLE {} ({})", sql_name(table), joined(parts, ", "));
}

ReplicaTable::ReplicaTable(store::Database& db, const std::string& table, const Type& type)
    : upsert_{db.prepare(upsert_sql(table, type))},
      delete_{db.prepare(fmt::format("DELETE FROM {} WHERE _id = ?1", sql_name(table)))},
      decoded_(type.properties.size() + 4) {}

void ReplicaTable::apply(const Change& change) {
  if (change.op == Op::remove) {
    delete_.with(change.id).step();
    return;
  }
  fields_.split(change.after);
  upsert_.with(change.id);
  std::size_t column = 1;
  if (change.type->kind == Kind::edge) {
    for (const Slot end : {from_slot, to_slot}) bind_value(++column, fields_[end], {});
  }
  for (const Property& property : change.type->properties)
    bind_value(++column, fields_[property.slot], property.type);
  upsert_.step();
}

void ReplicaTable::bind_value(std::size_t column, std::string_view value, const ValueType& type) {
  const auto index = static_cast<int>(column);
  std::int64_t integer = 0;
  double real = 0;
  if (value.empty()) {
    upsert_.bind(index, std::nullopt);
  } else if (value.starts_with('"') && type.scalar == Scalar::blob) {
    upsert_.bind(index, store::Blob{decoded_[column] = blob_bytes(value)});
  } else if (value.starts_with('"')) {
    upsert_.bind(index, unquote(value, decoded_[column]));
  } else if (value == "true" || value == "false") {
    upsert_.bind(index, value == "true");
  } else if (type.is_integer() &&
             std::from_chars(value.begin(), value.end(), integer).ec == std::errc{}) {
    upsert_.bind(index, integer);
  } else if (!type.is_integer() &&
             std::from_chars(value.begin(), value.end(), real).ec == std::errc{}) {
    upsert_.bind(index, real);
  } else {
    upsert_.bind(index, value);  // an array, or a U64 beyond SQLite's integers
  }
}

}  // namespace omnigraph
