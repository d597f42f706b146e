#pragma once

#include <functional>
#include <set>
#include <vector>

#include "lib/value/change.hpp"

namespace omnigraph {

/// A Filter with its names resolved.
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
    return filter_.admits(type.kind) && (types_.empty() || types_.contains(type.number));
  }
  [[nodiscard]] bool has(Op op) const { return filter_.admits(op); }
  /// The ids that are asked for, as `type` spells them; empty for all.
  [[nodiscard]] std::set<std::string> ids_of(const Type& type) const;
  /// Whether a change passes, given that its type, id and operation do.
  [[nodiscard]] bool passes(const Change& change) const { return !test_ || test_(change); }

  /// The selected types that have another name in `after` than in `before`.
  [[nodiscard]] std::vector<Rename> renames(const Catalog& before, const Catalog& after) const;
  /// The steps between two catalogs that a block shows to this reader.
  [[nodiscard]] std::vector<SchemaStep> steps(const Catalog& before, const Catalog& after,
                                              Span span, DropMode mode = DropMode::soft) const;

 private:
  Filter filter_;
  std::set<TypeNumber> types_;
  Test test_;
};

}  // namespace omnigraph
