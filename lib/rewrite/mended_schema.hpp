#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/rewrite/choices.hpp"

/// From a schema of the old graph to its like in the new. Both give their types and columns the
/// same names, though not always the same numbers and slots.
namespace omnigraph::rewriting {

struct MendedSchema {
  std::string source;
  std::vector<Lineage> lineages;
};

/// The schemas at the commit before, among those that stay.
struct SchemasBefore {
  const Catalog& old;
  const Catalog& mended;
  bool commits_were_dropped = false;  ///< Between that commit and this one.
  bool steps_were_dropped = false;    ///< One of those changed the schema.
};

/// `old` with the choices applied, as a descendant of `before.mended`. Absent if it does not differ
/// from that. Throws if the choices leave no valid schema.
[[nodiscard]] std::optional<MendedSchema> mend_schema(const Catalog& old, const Choices& choices,
                                                      const SchemasBefore& before);

}  // namespace omnigraph::rewriting
