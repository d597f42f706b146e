#include "tests/model/replica.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "tests/model/reader.hpp"

namespace model {
namespace {

// Each value becomes its storage class and its text.
std::string cell_text(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return "null";
    case SQLITE_INTEGER:
      return fmt::format("integer {}", sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
      return fmt::format("real {}", sqlite3_column_double(statement, column));
    default:
      return fmt::format("text {}",
                         reinterpret_cast<const char*>(sqlite3_column_text(statement, column)));
  }
}

std::string cell_text(const std::string& value, const ValueType& type) {
  if (value == "null") return value;
  if (type.list || type.scalar == Scalar::json) return "text " + value;
  if (type.scalar == Scalar::boolean) return value == "true" ? "integer 1" : "integer 0";
  if (type.is_float()) return fmt::format("real {}", std::stod(value));
  if (type.is_integer()) return (value.size() > 19 ? "text " : "integer ") + value;
  return "text " + nlohmann::json::parse(value).get<std::string>();
}

std::vector<Row> rows_from(sqlite3* db, const std::string& query) {
  sqlite3_stmt* statement = nullptr;
  REQUIRE(sqlite3_prepare_v2(db, query.c_str(), -1, &statement, nullptr) == SQLITE_OK);
  std::vector<Row> rows;
  while (sqlite3_step(statement) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column)
      row[sqlite3_column_name(statement, column)] = cell_text(statement, column);
  }
  REQUIRE(sqlite3_finalize(statement) == SQLITE_OK);
  return rows;
}

Row replicated(const Type& type, const std::string& id, const Entity& entity) {
  Row row = type.ends ? Row{{"_from", "text " + entity.from}, {"_to", "text " + entity.to}}
                      : Row{{"k", "text " + id}};
  row["_id"] = "text " + id;
  for (const auto& [number, property] : type.properties)
    row[property.name] = cell_text(entity.value(number), property.type);
  return row;
}

}  // namespace

void require_replica(const omnigraph::Path& file, const State& state) {
  sqlite3* db = nullptr;
  const int opened = sqlite3_open_v2(file.c_str(), &db, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> closing{db, sqlite3_close};
  REQUIRE(opened == SQLITE_OK);
  REQUIRE(rows_from(db, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB '[AZ]*'")
              .size() == state.schema.size());
  for (const auto& [number, type] : state.schema) {
    std::string actual;
    std::string expected;
    for (const Row& row : rows_from(db, fmt::format("SELECT * FROM {} ORDER BY _id", type.name())))
      actual += text_of(row) + "\n";
    for (const auto& [key, entity] : state.entities) {
      if (key.type == number) expected += text_of(replicated(type, key.id, entity)) + "\n";
    }
    REQUIRE(actual == expected);
  }
}

}  // namespace model
