#pragma once

#include <array>
#include <functional>
#include <map>

#include "lib/compare/table_pair.hpp"
#include "lib/import/plan/plan.hpp"
#include "lib/io/sorter.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph::comparing {

/// The rows of two files that may differ, as entities in the order of their ids.
class RowJoin {
 public:
  /// Sorting takes about `memory` bytes.
  RowJoin(OnDuplicate on_duplicate, std::size_t memory)
      : on_duplicate_{on_duplicate}, memory_{memory} {}

  /// Reads a pair's rows as `type`, which is in `catalog` and has the newer file's columns.
  /// Throws for a row that cannot be read.
  void add(const TablePair& pair, const importing::PlannedTable& plan, const Catalog& catalog,
           const Type& type);

  /// Visits the changes. Rows with one key are compared as a group: equal ones are no change, and
  /// the others are paired in their order. Returns how many of each type's rows repeated a key.
  std::map<TypeNumber, std::uint64_t> join(const Catalog& catalog,
                                           const std::function<void(const Change&)>& visit);

 private:
  OnDuplicate on_duplicate_;
  std::size_t memory_;
  /// For each side: by entity key, a row's offset and then its image.
  std::array<Sorter, 2> sides_{Sorter{memory_ / 4}, Sorter{memory_ / 4}};
};

}  // namespace omnigraph::comparing
