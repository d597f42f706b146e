#pragma once

#include <optional>

#include "lib/filter/narrowing.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/state/selection.hpp"
#include "omnigraph/error.hpp"

/// Resolves all of a filter, for every local source of changes.
namespace omnigraph {

[[nodiscard]] inline Selection select(const Filter& filter, const Catalog& names) {
  return {filter, names, narrowing(filter, names)};
}

/// For a write or a snapshot, where a name means the type that has it now.
[[nodiscard]] Selection select_present(const Filter& filter, const Catalog& now);

/// A selection, or why there is none: a name is unknown, or --where does not fit the schema.
struct FilterLookup {
  Selection selection;
  std::optional<Error> refusal;

  /// Throws the refusal, if there is one.
  [[nodiscard]] Selection take() &&;
};
[[nodiscard]] FilterLookup look_up(const Filter& filter, const Catalog& names);

/// For a reader of the branch whose head has `catalog`. Names are looked up there first, and only
/// then in a newer schema of another branch, so that work elsewhere cannot change their meaning.
[[nodiscard]] FilterLookup look_up_on_branch(Reading& tx, const Filter& filter, store::Seq catalog);

/// For a reader of commits whose newest catalog is `catalog`.
[[nodiscard]] Selection select(Reading& tx, const Filter& filter, store::Seq catalog);

}  // namespace omnigraph
