#include "tests/model/merging.hpp"

#include <algorithm>
#include <functional>

namespace model {
namespace {

std::optional<Side> winner_of(const Ways& ways, const Key& key) {
  return ways.winners.contains(key) ? ways.winners.at(key) : ways.winner;
}

/// One entity on both sides and in the bases.
struct Rivals {
  std::vector<MaybeEntity> bases;
  MaybeEntity ours;
  MaybeEntity theirs;

  /// The side that has the right value of `part`; absent if both have changed it.
  template <class Part>
  [[nodiscard]] std::optional<Side> side_for(Part part) const {
    const auto untouched = [&](const MaybeEntity& side) {
      return std::ranges::all_of(bases, [&](const auto& base) { return part(base) == part(side); });
    };
    if (part(ours) == part(theirs) || untouched(theirs)) return Side::ours;
    return untouched(ours) ? std::optional{Side::theirs} : std::nullopt;
  }
};

void reconcile(const Key& key, const Rivals& rivals, const Ways& ways, Reconciled& result) {
  const auto settle = [&](std::optional<Side> side) -> const MaybeEntity& {
    if (!side) {
      side = winner_of(ways, key);
      if (side) result.met.insert(ways.winners.contains(key) ? "one resolved" : "all resolved");
    }
    if (!side) result.conflicts.insert(key);
    return side == Side::theirs ? rivals.theirs : rivals.ours;
  };
  const auto whole = rivals.side_for(std::identity{});
  if (whole || !ways.by_property || !rivals.ours || !rivals.theirs ||
      std::ranges::count(rivals.bases, MaybeEntity{}) > 0) {
    result.state.set(key, settle(whole));
    return;
  }
  result.met.insert("properties combined");
  Entity combined = settle(rivals.side_for([](const MaybeEntity& any) {
                      return std::pair{any.value_or(Entity{}).from, any.value_or(Entity{}).to};
                    })).value_or(Entity{});
  combined.values.clear();
  for (const auto& property : result.state.schema.at(key.type).properties) {
    const auto part = [&](const MaybeEntity& any) {
      return any.value_or(Entity{}).value(property.first);
    };
    const std::string value = part(settle(rivals.side_for(part)));
    if (value != "null") combined.values[property.first] = value;
  }
  result.state.set(key, combined);
}

void give_up_edit(const Key& key, Side dropper, const Ways& ways, Reconciled& result) {
  result.met.insert("edit of what was dropped");
  if (winner_of(ways, key) != dropper) result.conflicts.insert(key);
}

void find_lost_edits(const std::vector<State>& bases, const State& editor, Side dropper,
                     const Ways& ways, Reconciled& result) {
  const Schema& kept = result.state.schema;
  for (const State& base : bases) {
    const State before = base.in(editor.schema);
    for (const auto& [key, entity] : editor.entities) {
      const MaybeEntity old = before.find(key);
      const auto lost = [&, &key = key, &entity = entity](const auto& property) {
        return !kept.at(key.type).properties.contains(property.first) &&
               entity.value(property.first) != old.value_or(Entity{}).value(property.first);
      };
      if (kept.contains(key.type) ? std::ranges::any_of(editor.schema.at(key.type).properties, lost)
                                  : old != entity) {
        give_up_edit(key, dropper, ways, result);
      }
    }
  }
}

}  // namespace

Reconciled merged(const std::vector<State>& bases, const State& ours, const State& theirs,
                  const Schema& schema, const Ways& ways) {
  Reconciled result{ours.in(schema), {}, {}};
  find_lost_edits(bases, ours, Side::theirs, ways, result);
  find_lost_edits(bases, theirs, Side::ours, ways, result);
  const State other = theirs.in(schema);
  std::vector<State> pasts;
  pasts.reserve(bases.size());
  for (const State& base : bases) pasts.push_back(base.in(schema));
  for (const Key& key : keys_of(result.state, other)) {
    Rivals rivals{{}, result.state.find(key), other.find(key)};
    for (const State& past : pasts) rivals.bases.push_back(past.find(key));
    reconcile(key, rivals, ways, result);
  }
  return result;
}

Reconciled reverted(const State& before, const State& after, const State& ours, const Ways& ways) {
  Reconciled result{ours, {}, {}};
  const State base = after.in(ours.schema);
  const State theirs = before.in(ours.schema);
  for (const Key& key : keys_of(before, after)) {
    if (before.find(key) == after.find(key)) continue;
    if (!ours.schema.contains(key.type)) {
      give_up_edit(key, Side::ours, ways, result);
      continue;
    }
    // Unlike a merge, a plain revert minds any later change, even one that undid this one.
    if (!ways.by_property && ours.find(key) != base.find(key) && !winner_of(ways, key))
      result.conflicts.insert(key);
    reconcile(key, {{base.find(key)}, ours.find(key), theirs.find(key)}, ways, result);
  }
  return result;
}

}  // namespace model
