#pragma once

#include <map>
#include <set>

#include "lib/merge/three_way.hpp"
#include "lib/write/write_path.hpp"

namespace omnigraph {

/// Puts what `merge_entity` decides into a Write, and words the conflicts that are left.
class Reconciler {
 public:
  /// Throws if a resolution names a type that the Write's schema never had.
  Reconciler(Write& write, const Reconciling& how);

  /// Entities come in the order of a commit's changes.
  void reconcile(const Type& type, std::string_view id, const ThreeImages& versions);
  /// Reports a conflict even though the sides agree: a revert finds its change undone already.
  void undone_already(const Type& type, std::string_view id, const ThreeImages& versions);
  /// One side edited what the other dropped: `slots` of `type`, or with none the type itself.
  /// Only the side that dropped it can win, since nothing brings it back.
  void edited_and_dropped(const Type& type, std::string_view id, const ThreeImages& versions,
                          const std::vector<Slot>& slots, Side dropper);

  /// Warns of each resolution that met no conflict.
  void finish() const;

 private:
  /// The side that wins a conflict on this entity, if the user has chosen one.
  [[nodiscard]] std::optional<Side> resolve(const Type& type, std::string_view id);
  void report(Problem problem, const ThreeImages& versions, const std::vector<Slot>& slots);

  struct Resolution {
    Side winner;
    std::string typed;
  };

  Write& write_;
  const Reconciling& how_;
  std::map<std::pair<TypeNumber, std::string>, Resolution> resolutions_;
  std::set<std::string> unused_;  ///< The resolutions that have met no conflict, as typed.
};

}  // namespace omnigraph
