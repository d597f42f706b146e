#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "lib/load/load_commit.hpp"
#include "lib/write/write_path.hpp"

namespace omnigraph {

/// What the constraints refused in earlier attempts at a commit.
struct Refusals {
  std::vector<std::uint64_t> rows;  ///< By number, ascending.
  /// Stored edges that lose an end: the entity key, and the words for it.
  Sorter edges{std::size_t{16} << 20};
};

struct PutReport {
  /// For each type, how many stored entities the input names and leaves in being.
  std::map<TypeNumber, std::uint64_t> survivors;
  std::uint64_t refusals_met = 0;
  DuplicateRows duplicates;
};

/// Puts the named entities of `input`, but for those that are refused.
[[nodiscard]] PutReport put_entities(Write& write, LoadInput& input, const LoadPlan& plan,
                                     Refusals& refusals);

}  // namespace omnigraph
