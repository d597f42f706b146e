#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/state/state.hpp"

namespace omnigraph {

/// A stored state with edits on top, so that each statement of a mutation sees the earlier ones.
class Overlay {
 public:
  /// By entity key; an absent image is a deletion.
  using Edits = std::map<std::string, std::optional<std::string>>;

  explicit Overlay(State& base) : base_{base} {}

  [[nodiscard]] const Edits& edits() const { return edits_; }
  void set(const Type& type, std::string_view id, std::optional<std::string> image);

  [[nodiscard]] MaybeImage find(const Type& type, std::string_view id);
  /// The ids of the entities whose values in `type.indexes[index]` are `tuple`.
  [[nodiscard]] std::vector<std::string> holders(const Type& type, std::size_t index,
                                                 const std::string& tuple);
  /// Visits every entity of `type`, in no particular order.
  void scan(const Type& type, const std::function<void(std::string_view id, Image image)>& visit);

 private:
  State& base_;
  Edits edits_;
  /// Like the store's index, it holds candidates: entries outlive the edits that made them.
  std::map<std::int64_t, std::set<std::string>> edited_by_hash_;
};

}  // namespace omnigraph
