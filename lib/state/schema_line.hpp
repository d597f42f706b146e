#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/state/transaction.hpp"

/// Each catalog was made from the one of its commit's parent. A catalog goes by that commit's seq.
namespace omnigraph {

/// The commits that set each catalog after `older` up to `newer`, oldest first. Absent unless
/// `newer` is `older` or descends from it.
[[nodiscard]] std::optional<std::vector<store::CommitRow>> schema_commits_between(Reading& tx,
                                                                                  store::Seq older,
                                                                                  store::Seq newer);

[[nodiscard]] inline bool descends(Reading& tx, store::Seq catalog, store::Seq ancestor) {
  return schema_commits_between(tx, ancestor, catalog).has_value();
}

/// The one of two commits' catalogs that descends from the other. Throws a conflict if neither
/// does.
[[nodiscard]] store::Seq newer_catalog(Reading& tx, const store::CommitRow& a,
                                       const store::CommitRow& b);

/// The newest catalog of a live branch that descends from `catalog`, or else that one. It knows
/// every name that a reader of `catalog` may use.
[[nodiscard]] std::shared_ptr<const Catalog> naming_catalog(Reading& tx, store::Seq catalog);

}  // namespace omnigraph
