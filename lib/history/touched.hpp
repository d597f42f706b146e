#pragma once

#include <functional>

#include "lib/feed/commit_reader.hpp"
#include "lib/io/sorter.hpp"

namespace omnigraph {

/// Visits the commits that are on exactly one of two first-parent chains.
void scan_apart(store::Database& db, const store::View& a, const store::View& b,
                const std::function<void(const store::CommitRow&)>& visit);

/// The entities that may differ between states: those that the commits between them changed.
/// Cleanup keeps every version that a kept state sees, so reclaimed commits do no harm.
class TouchedEntities {
 public:
  explicit TouchedEntities(Graph& graph, const Filter& filter = {})
      : graph_{graph}, selection_{graph, filter} {}

  void add_between(const store::View& a, const store::View& b);
  /// Visits each once, in the order of a commit's changes.
  void for_each(const std::function<void(TypeNumber, std::string_view id)>& visit);

 private:
  Graph& graph_;
  Selection selection_;
  Sorter keys_{std::size_t{8} << 20};
};

}  // namespace omnigraph
