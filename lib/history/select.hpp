#pragma once

#include "lib/filter/narrowing.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/state/selection.hpp"
#include "store/base/error.hpp"

/// Resolves all of a filter, for every local source of changes.
namespace omnigraph {

[[nodiscard]] inline Selection select(const Filter& filter, const Catalog& names) {
  return {filter, names, narrowing(filter, names)};
}

/// Whether `error` may only mean that the filter's --where does not fit one schema.
[[nodiscard]] inline bool may_fit_another_schema(const Filter& filter, const Error& error) {
  return error.kind == ErrorKind::bad_request && filter.where;
}

/// For a reader of commits whose newest catalog is `catalog`.
[[nodiscard]] inline Selection select(Reading& tx, const Filter& filter, store::Seq catalog) {
  // An idle poll with no names in its filter parses no schema.
  if (filter.types.empty() && !filter.narrows()) return {filter, Catalog{}};
  try {
    return select(filter, *naming_catalog(tx, catalog));
  } catch (const Error& error) {
    // A later schema may have dropped or retyped what these commits still have.
    if (!may_fit_another_schema(filter, error)) throw;
    return select(filter, *tx.catalog(catalog));
  }
}

/// For a reader of the branch whose head has `catalog`. What a name means to it changes only with
/// a commit of that branch, so a newer schema on another counts only for the names that it lacks.
[[nodiscard]] inline Selection select_on_branch(Reading& tx, const Filter& filter,
                                                store::Seq catalog) {
  try {
    if (!filter.types.empty() || filter.narrows()) return select(filter, *tx.catalog(catalog));
  } catch (const Error& error) {
    if (error.kind != ErrorKind::bad_request) throw;
  }
  return select(tx, filter, catalog);
}

}  // namespace omnigraph
