#pragma once

#include <span>

#include "lib/replica/postgres/connection.hpp"
#include "lib/replica/replica.hpp"

namespace omnigraph::postgres {

/// The changes of schema to one table, as `replica::Replica` describes them.
class TableSteps {
 public:
  /// `name` is the table's as SQL.
  TableSteps(Connection& connection, const replica::Table& table, std::string name)
      : connection_{connection}, table_{table}, name_{std::move(name)} {}

  void alter(const std::string& sql);
  void reshape(const replica::ColumnPlan& plan);
  void scan_values(std::span<const replica::Column> columns,
                   const replica::Replica::ValueVisitor& visit);

 private:
  /// Takes rows of an id, a version and the columns' JSON.
  using PageVisitor = std::function<void(const Connection::Rows&)>;

  void for_each_page(std::span<const replica::Column> columns, const PageVisitor& visit);
  void alter_columns(const std::vector<std::string>& actions);
  void stage_conversions(const replica::ColumnPlan& plan);
  void drop_columns(const replica::ColumnPlan& plan);
  void rename_columns(const replica::ColumnPlan& plan);
  void require_free_to_remake();
  void remake();
  [[nodiscard]] std::string oid() const;
  [[nodiscard]] std::string_view version_column() const;

  Connection& connection_;
  const replica::Table& table_;
  std::string name_;
};

}  // namespace omnigraph::postgres
