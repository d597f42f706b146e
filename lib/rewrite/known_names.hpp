#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/state/transaction.hpp"

namespace omnigraph::rewriting {

/// Tells one column of a type from the others in every schema, through renames and retypings.
struct ColumnIdentity {
  Slot first_slot = 0;
  std::string first_name;  ///< Two branches can each give one slot away.

  [[nodiscard]] static ColumnIdentity of(const Catalog& catalog, const Type& type,
                                         const Property& property);
  auto operator<=>(const ColumnIdentity&) const = default;
};

/// The columns of one type that a name means. There are several if it was dropped and came back.
struct NamedColumn {
  std::string name;                                 ///< The last that it had.
  std::map<ColumnIdentity, std::size_t> last_seen;  ///< Higher is later.

  /// Null if `type` has none of them. Of two, it is the one that lasted longer.
  [[nodiscard]] const Property* in(const Catalog& catalog, const Type& type) const;
};

/// A type or a column as the last schema that had it knew it.
struct KnownName {
  std::vector<std::string> names;  ///< Oldest first.
  std::size_t last_seen = 0;
};

struct KnownType : KnownName {
  Type last;
  bool has_edges = false;  ///< An edge type has ended at it.
  std::map<ColumnIdentity, KnownName> columns;

  /// It has no identities if no column ever had the name.
  [[nodiscard]] NamedColumn column_named(std::string_view name) const;
};

/// Every type that a history has had, on any branch, by its id. A name means the types or columns
/// that had it last, and a former name counts only if there are none.
using KnownTypes = std::map<std::string, KnownType>;
[[nodiscard]] KnownTypes known_types(Reading& tx);

/// The one that lasted longest comes first. Throws, with the nearest name, if there is none.
[[nodiscard]] std::vector<const KnownType*> types_named(const KnownTypes& known,
                                                        std::string_view name);

}  // namespace omnigraph::rewriting
