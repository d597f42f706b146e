#pragma once

#include <set>

#include "tests/model/world.hpp"

/// Holds one block of the store's against two states of the model.
namespace model {

using RecordedBlock = og::Recorder::RecordedBlock;

/// A filter, and what it means in the model.
struct Lens {
  og::Filter filter;
  std::set<Number> types;

  [[nodiscard]] Follows follows() const { return static_cast<Follows>(filter.schema_changes); }
  /// The selected part of `state`.
  [[nodiscard]] State seen(State state) const;
};

/// It names types as `schema` does, or once did.
[[nodiscard]] Lens random_lens(World& world, const Schema& schema);

/// Requires that `block` leads from `from` to `to`, and says no more than that. One of their
/// schemas descends from the other: `backwards` if that of `from` is the newer.
void require_block(const RecordedBlock& block, const Lens& lens, const State& from, const State& to,
                   bool backwards = false);

void require_snapshot(const RecordedBlock& block, const Lens& lens, const State& state);

}  // namespace model
