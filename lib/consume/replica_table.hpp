#pragma once

#include <set>
#include <string>
#include <string_view>

#include "lib/feed/change.hpp"
#include "store/sqlite.hpp"

namespace omnigraph {

[[nodiscard]] std::string sql_name(std::string_view name);

/// `wanted`, with a suffix if SQLite would confuse it with a name in `taken`, which it joins.
[[nodiscard]] std::string claim_name(const std::string& wanted, std::set<std::string>& taken);

/// The CREATE TABLE statement for the entities of `type`, as SQLite records it.
[[nodiscard]] std::string table_definition(const std::string& table, const Type& type);

/// Applies the changes of one type to its table.
class ReplicaTable {
 public:
  ReplicaTable(store::Database& db, const std::string& table, const Type& type);
  void apply(const Change& change);

 private:
  void bind_value(std::size_t column, std::string_view value, const ValueType& type);

  store::Statement upsert_;
  store::Statement delete_;
  Fields fields_;
  std::vector<std::string> decoded_;
};

}  // namespace omnigraph
