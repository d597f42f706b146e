#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/survey.hpp"
#include "lib/state/state.hpp"

/// The second step of an import: all that it decides, before any entity is made.
namespace omnigraph::importing {

using Remarks = std::vector<Remark>;
/// Columns, by their places in a table.
using Key = std::vector<std::size_t>;

/// What becomes of one column. Its `shapes` are as its spelling reads them.
struct PlannedColumn : SurveyedColumn {
  enum class Role : std::uint8_t { property, id, from, to, unused };

  Role role = Role::property;
  std::string property;               ///< The name of its property, once the import is done.
  const Property* stored = nullptr;   ///< That property as it is now, if there is one.
  std::optional<ValueType> declared;  ///< By --column.
  bool is_key = false;
  bool untyped = false;  ///< Its property is waiting for the first values, and these are they.
  std::vector<Spelling> spellings;  ///< In each part of its table.

  [[nodiscard]] bool is_property() const { return role == Role::property; }
  [[nodiscard]] bool is_end() const { return role == Role::from || role == Role::to; }
  [[nodiscard]] bool is_new() const { return is_property() && stored == nullptr; }
  /// Whether its values decide its type.
  [[nodiscard]] bool is_open() const { return (is_new() || untyped) && !declared; }
  /// The type that it is read by, unless that is yet to be guessed.
  [[nodiscard]] const ValueType* known_type() const {
    if (declared) return &*declared;
    return stored == nullptr || untyped ? nullptr : &stored->type;
  }
};

struct PlannedTable {
  SurveyedTable table;
  std::vector<PlannedColumn> columns;  ///< One for each of the table's.
  Settings notes;                      ///< What the type is to keep.
  bool keyed = true;                   ///< Of a new type: whether it gets a key.
  bool key_is_unproven = false;        ///< It is guessed from the first rows alone.
  std::optional<Type> declaration;     ///< Absent if the stored one stays as it is.
  std::vector<std::string> kept;       ///< Properties that have no column, and keep their values.
  /// Whether a row would be read and judged alike without the others, and so can be set aside.
  bool rows_stand_alone = true;
  Remarks remarks;

  /// The column that a user means by `wanted`; null if there is none.
  [[nodiscard]] PlannedColumn* find(std::string_view wanted) {
    const auto at = table.find(wanted);
    return at ? &columns[*at] : nullptr;
  }
  [[nodiscard]] Key places_of(const std::function<bool(const PlannedColumn&)>& is_wanted) const;
  /// Adds a remark on the table's files. The `examples` are no part of its topic.
  void remark(const std::string& text, const std::string& examples = {}) {
    remarks.push_back({text, table.files() + ": " + text + examples});
  }
};

struct ImportPlan {
  std::vector<PlannedTable> tables;
  std::shared_ptr<const Catalog> catalog;  ///< The stored one itself, if no schema step is needed.

  [[nodiscard]] const Type& type_of(const PlannedTable& one) const {
    return *catalog->find(one.table.kind, one.table.name);
  }
};

/// How many rows a guessed key is tried on.
enum class KeyProof : std::uint8_t { first_rows, all_rows };

/// Decides the keys, spellings and types of surveyed tables, or throws with the flag that would.
/// It reads the tables and `stored`, and changes nothing. That is the head of the import's branch,
/// or null where there is no store.
[[nodiscard]] ImportPlan plan_import(const std::vector<SurveyedTable>& tables,
                                     const ImportRequest& request, State* stored,
                                     KeyProof proof = KeyProof::all_rows);

/// Notes which properties of `type` are a String only until their first values come.
void remember_untyped(Writing& tx, const PlannedTable& plan, const Type& type);

}  // namespace omnigraph::importing
