#pragma once

#include <optional>
#include <string>

#include "lib/sql/virtual_table.hpp"

/// From the comparisons of a query to the commits and entities that can satisfy them.
namespace omnigraph::sql {

/// The positions that the comparisons on a commit's id, position and time leave.
[[nodiscard]] store::VersionRange positions_for(Session& session, const Search& search);

/// The one id of `type` that can equal `comparison`; absent if several may.
[[nodiscard]] std::optional<std::string> id_for(const Type& type, const SearchTerm* comparison);
/// The same for a search, by its id or its key.
[[nodiscard]] std::optional<std::string> id_for(const Type& type, const Search& search);

/// Whether the value of the property in `slot`, as SQL has it, spells the id.
[[nodiscard]] bool spells_id(const Type& type, Slot slot);

}  // namespace omnigraph::sql
