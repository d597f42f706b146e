#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/plan/census.hpp"
#include "lib/import/read/dump.hpp"

namespace omnigraph::importing {

/// One column, over all the files of a table.
struct Column : ColumnName, Census::Column {
  enum class Role : std::uint8_t { property, id, from, to, unused };

  const Source* missing_in = nullptr;  ///< A CSV file of the table that lacks it.

  Role role = Role::property;
  std::string property;               ///< The name of its property, once the import is done.
  const Property* stored = nullptr;   ///< That property as it is now, if there is one.
  std::optional<ValueType> declared;  ///< By --column.
  bool is_key = false;
  bool untyped = false;  ///< Its property is waiting for the first values, and these are they.
  DateOrder order = DateOrder::unknown;

  [[nodiscard]] bool is_new() const { return role == Role::property && stored == nullptr; }
  /// Whether its values decide its type.
  [[nodiscard]] bool is_open() const { return (is_new() || untyped) && !declared; }
  /// The type that it is read by, unless that is yet to be guessed.
  [[nodiscard]] const ValueType* known_type() const {
    if (declared) return &*declared;
    return stored == nullptr ? nullptr : &stored->type;
  }
};

/// One file of a table.
struct Part {
  const Source* source = nullptr;
  std::uint64_t first_number = 0;  ///< A row's number is this plus its offset.
  std::unique_ptr<Dump> dump;
  Census census;
  // By the file's own columns:
  std::vector<std::size_t> columns;  ///< Its place among the table's.
  std::vector<char> decimal_marks;   ///< 0 where it is not known.
};

/// The files that go to one type, and what an import makes of them.
struct Table {
  std::string name;
  Kind kind = Kind::node;
  const Type* stored = nullptr;  ///< Null for a new type.
  Settings settings;
  std::optional<std::string> usual_records;
  std::vector<Part> parts;
  std::vector<Column> columns;
  bool key_is_a_guess = false;
  std::vector<std::string> kept;         ///< Properties that have no column, and keep their values.
  std::vector<std::string> skipped_ids;  ///< Stored entities that only --skip may have left out.

  [[nodiscard]] bool is_alterable() const { return stored == nullptr || stored->evolving(); }
  [[nodiscard]] bool is_csv() const;
  /// An empty array has no keys, and that says nothing of the columns.
  [[nodiscard]] bool is_void() const { return columns.empty() && rows() == 0; }
  [[nodiscard]] std::uint64_t rows() const;
  [[nodiscard]] std::uint64_t sound_rows() const;
  /// What messages call its files.
  [[nodiscard]] std::string files() const;
  [[nodiscard]] std::vector<std::string> column_names() const;
  /// The column that a user means by `wanted`; null if there is none.
  [[nodiscard]] Column* find(std::string_view wanted);
  [[nodiscard]] Spelling spelling_of(const Part& part, std::size_t own_column) const {
    return {part.decimal_marks[own_column], columns[part.columns[own_column]].order};
  }
};

using Remarks = std::vector<Remark>;

/// Opens and surveys the parts, and lists their columns.
void survey(Table& table, const ImportRequest& request, Remarks& remarks);

/// Surveys again without the rows whose key is empty, if there are any: a line of totals must not
/// decide the types of the columns.
void survey_keyed_rows(Table& table);

/// Sums up the censuses of the parts in the table's columns.
void sum_censuses(Table& table);

/// Up to three of the cells of `column` for which `is_wanted` holds, as in `line 3 of a.csv: 'x'`.
[[nodiscard]] std::vector<std::string> sample_cells(const Table& table, const Column& column,
                                                    const std::function<bool(Shapes)>& is_wanted);

}  // namespace omnigraph::importing
