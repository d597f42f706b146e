#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph {

/// One entity at the places that a merge or a revert compares, all in one schema.
struct ThreeImages {
  std::span<const MaybeImage> bases;  ///< Several only after criss-cross merges.
  MaybeImage ours;
  MaybeImage theirs;
};

struct Merged {
  std::optional<std::string> image;  ///< Absent if the entity is gone.
  bool conflict = false;             ///< The sides clashed, and the winner decided.
  std::vector<Slot> clashes;
};

/// The one rule for what a merge or a revert leaves of an entity. It reads no store.
///
/// A side has changed what differs from any base. Where both have, and they differ, `winner`
/// decides. That goes for the whole entity or, `by_property`, for each value of one that exists in
/// every place; an edge's two ends are one value.
[[nodiscard]] Merged merge_entity(const Type& type, const ThreeImages& versions, bool by_property,
                                  Side winner);

}  // namespace omnigraph
