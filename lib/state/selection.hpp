#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "omnigraph/change.hpp"

namespace omnigraph {

/// A Filter with its names resolved. It and its copies are for one thread at a time.
class Selection {
 public:
  using Test = std::function<bool(const Change&)>;

  /// Selects everything.
  Selection() = default;
  /// Throws for a name that no type of `names` ever had. `test` stands for the filter's `where`,
  /// `properties` and `ignored`.
  Selection(Filter filter, const Catalog& names, Test test = {});

  [[nodiscard]] const Filter& filter() const { return filter_; }

  [[nodiscard]] bool has(const Type& type) const {
    return filter_.admits(type.kind) && (filter_.types.empty() || types_.contains(type.number));
  }
  [[nodiscard]] bool has(Op op) const { return filter_.admits(op); }
  /// The ids that are asked for, as `type` spells them; empty for all.
  [[nodiscard]] std::set<std::string> ids_of(const Type& type) const;
  /// Whether a change passes the whole filter, but for its principal.
  [[nodiscard]] bool wants(const Change& change) const;
  /// The part of that for an entity of a snapshot, whose type and id are known to be selected.
  [[nodiscard]] bool passes(const Change& change) const { return !test_ || test_(change); }

  /// The types that are selected only by a former name, which another type has in `catalog`. A
  /// write or a snapshot leaves them out.
  [[nodiscard]] std::set<TypeNumber> former_namesakes(const Catalog& catalog) const;
  /// Unselects `types`, except any that has one of the filter's names in `now`.
  void leave_out(const std::set<TypeNumber>& types, const Catalog& now);

  /// The selected types that have another name in `after` than in `before`.
  [[nodiscard]] std::vector<Rename> renames(const Catalog& before, const Catalog& after) const;
  /// The steps between two catalogs that a block shows to this reader.
  [[nodiscard]] std::vector<SchemaStep> steps(const Catalog& before, const Catalog& after,
                                              Span span, DropMode mode = DropMode::soft) const;

 private:
  Filter filter_;
  std::set<TypeNumber> types_;
  Test test_;
  mutable std::optional<TypeNumber> last_type_;
  mutable std::set<std::string, std::less<>> last_ids_;  ///< As that type spells them.
};

}  // namespace omnigraph
