#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/replica/table.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph::replica {

/// What differs between databases in names and in SQL.
struct Dialect {
  std::string_view product;
  /// The name that a type's table or a property's column would like.
  std::string (*table_name)(std::string_view type_name);
  std::string (*column_name)(std::string_view property_name);
  /// Empty for no declared type.
  std::string (*column_type)(const ValueType& type);
  std::string_view same_as;        ///< The operator by which null equals null.
  std::string_view table_options;  ///< What ends the CREATE TABLE of a current table.
  /// For a table {} with no primary key, the statement by which it can be replicated onwards.
  std::string_view identify_rows;
  std::string_view time_as_text;  ///< Of a column {}, in the form of `Stamp::time`.
  std::size_t max_name_bytes;
  std::size_t max_columns;
  bool declared_order;   ///< Of a new table's columns, which are otherwise by name.
  bool key_added_later;  ///< The primary key is an index like any other, built after a first fill.
  bool marks_own_names;  ///< A user's name that is one of ours gets a `_`, and not a number.
};

/// The commit that a change belongs to.
struct Stamp {
  std::string commit_id;
  std::string time;  ///< ISO, in UTC, with microseconds.
};

/// Where the changes of a type go.
struct TypeTables {
  const Table* table = nullptr;
  const Table* history = nullptr;  ///< Null if no versions are to be written.
};

/// All that the steps of a block do to the columns of one table, in the order of its members.
struct ColumnPlan {
  struct Renaming {
    std::string from;
    std::string spare;  ///< A free name, since two columns may swap theirs.
    std::string to;
  };
  struct Conversion {
    Column from;  ///< As it is before the plan.
    Column to;    ///< One that is retyped or added.
    /// From a value's JSON, not always canonical, to canonical JSON. Empty is null.
    std::function<std::string(std::string_view)> convert;
  };

  const Table* table = nullptr;
  std::vector<Column> dropped;
  std::vector<Renaming> renamed;
  std::vector<Column> retyped;  ///< Each becomes null in every row.
  std::vector<Column> added;
  std::vector<Conversion> conversions;
  bool erases = false;  ///< The dropped values are not just to be hidden.
  /// A history table uses a column again, which has old values in versions that are still open.
  bool revives = false;

  [[nodiscard]] bool empty() const {
    return dropped.empty() && renamed.empty() && retyped.empty() && added.empty();
  }
};

/// Applies changes to tables. It may hold rows back until `flush`, and so their errors too.
/// The tables that it is given must stay where they are until `forget_tables`.
class RowWriter {
 public:
  RowWriter() = default;
  RowWriter(const RowWriter&) = delete;
  RowWriter& operator=(const RowWriter&) = delete;
  virtual ~RowWriter() = default;

  /// The rows written up to the next `flush` are all that the table is to have.
  virtual void begin_refill(const Table& table, bool is_new) = 0;
  virtual void write(const TypeTables& target, Op op, std::string_view id, Image image,
                     const Stamp& stamp) = 0;
  /// Only here need the rows satisfy a unique index of the user's.
  virtual void end_block() {}
  virtual void flush() = 0;
  /// Comes before any step. What is not flushed is lost.
  virtual void forget_tables() noexcept = 0;
};

/// The connection to a database in which a replica is kept.
class Replica {
 public:
  using Rows = std::vector<std::vector<std::string>>;  ///< Null is empty.
  /// Takes the index of a column, and the JSON of a value that is not null.
  using ValueVisitor = std::function<void(std::size_t, std::string_view)>;

  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  virtual ~Replica() = default;

  const Dialect& dialect;
  const std::string label;  ///< What messages call it. It has no password.

  /// A table's name as SQL.
  [[nodiscard]] virtual std::string qualified(std::string_view name) const = 0;
  /// The result lasts until the next `refresh`.
  [[nodiscard]] virtual RowWriter& rows() = 0;

  /// Between transactions: connects and locks again if need be. True if it did.
  virtual bool refresh() = 0;
  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;
  virtual void execute(const std::string& sql) = 0;
  [[nodiscard]] virtual Rows query(const std::string& sql) = 0;
  [[nodiscard]] virtual bool has_table(std::string_view name) = 0;
  /// The definitions of all that shares names with tables. SQLite's keys are in lower case.
  [[nodiscard]] virtual std::map<std::string, std::string> definitions() = 0;

  // Steps. Each throws a conflict that names what of the user's stands in its way. With `force`,
  // which only a refill has, SQLite removes that instead, and warns.

  /// Runs a DROP TABLE or an ALTER TABLE on `table`.
  virtual void alter(const Table& table, const std::string& sql, bool force) = 0;
  /// Writes each table at most once or twice, however many columns change.
  virtual void reshape(std::span<const ColumnPlan> plans, bool force) = 0;
  virtual void scan_values(const Table& table, std::span<const Column> columns,
                           const ValueVisitor& visit) = 0;

  // Erasing, which leaves no bytes behind as far as the database allows.

  /// Before a refill. It may leave the rows of a current table for that to replace.
  virtual void erase_rows(const Table& table) = 0;
  /// After the commit of a transaction that has erased anything from these tables.
  virtual void purge(const std::list<Table>& tables) = 0;

 protected:
  Replica(const Dialect& its_dialect, std::string its_label)
      : dialect{its_dialect}, label{std::move(its_label)} {}
};

/// The sink that keeps a replica in the database that `open` gives, once the options are checked.
[[nodiscard]] std::unique_ptr<Sink> make_sink(
    const ReplicaOptions& options, const std::function<std::unique_ptr<Replica>()>& open);

}  // namespace omnigraph::replica
