#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/schema.hpp"

/// How a replica's tables stand for a graph's types, in every dialect.
namespace omnigraph::replica {

struct Column {
  std::string name;
  std::string property;      ///< Its latest name. Empty for an edge's end.
  std::optional<Slot> slot;  ///< Absent once the property is dropped, in a history table.
  ValueType type;            ///< As `plain_type` gives it.
};

struct Table {
  enum class Role : std::uint8_t { current, history, commits };

  std::string name;
  Role role = Role::current;
  Kind kind = Kind::node;
  std::string type_name;
  std::string type_id;          ///< Empty in a replica of format 1.
  std::string definition;       ///< As the database reports it, by which it is known to be ours.
  std::vector<Column> columns;  ///< All but the key and `version_columns`.

  [[nodiscard]] std::string_view key() const { return role == Role::commits ? "commit_id" : "_id"; }
  /// Null if no column has it.
  [[nodiscard]] const Column* column_at(Slot slot) const;
  /// For each column that has a slot, ", " and `pattern`, in which {0} is its name as SQL and {1}
  /// its slot.
  [[nodiscard]] std::string for_columns(std::string_view pattern) const;
};

/// What a history table has besides. Each pair is a commit's time and its id.
inline constexpr std::array<std::string_view, 4> version_columns{"_valid_from", "_valid_to",
                                                                 "_commit_from", "_commit_to"};

/// `type` without what makes no difference to a column: nullability and an enum's words.
[[nodiscard]] ValueType plain_type(const ValueType& type);

/// The slot that a property has in `type`, given one that it had under an earlier schema.
[[nodiscard]] Slot latest_slot(const Type& type, Slot slot);

/// A column as CREATE TABLE declares it. `rules` begins with a space, unless it is empty.
[[nodiscard]] std::string declared_column(std::string_view name, std::string_view column_type,
                                          std::string_view rules = {});
[[nodiscard]] std::string sql_name(std::string_view name);
/// For a database in which a backslash is no escape.
[[nodiscard]] std::string sql_text(std::string_view text);

}  // namespace omnigraph::replica
