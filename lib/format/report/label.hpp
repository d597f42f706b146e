#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/state/state.hpp"
#include "omnigraph/change.hpp"

/// The name by which a person knows an entity. It is only ever shown.
namespace omnigraph {

/// The property that the note `@label("name")` names, and otherwise a guess from the names of the
/// properties. Null if there is none, if the note is empty, or if the key says as much.
[[nodiscard]] const Property* label_property(const Type& type);

/// Printable and short. Empty if the entity has none.
[[nodiscard]] std::string label_of(const Property* label, const Fields& fields);
[[nodiscard]] std::string label_of(const Type& type, const Fields& fields);

/// Finds the labels of the nodes that a block's edges end at: among the block's own nodes, and
/// then in the graph at either of its ends. It must not outlive the read that sends the block.
class EndLabels {
 public:
  /// With no `graph`, only the block's own nodes are known.
  EndLabels(const Block& block, Graph* graph);

  /// Offers a change of the block, whose type has this label.
  void notice(const Change& change, const Property* label);
  /// Null if the block has no catalog.
  [[nodiscard]] const Type* end_type(const Type& edge, Slot end) const;
  [[nodiscard]] std::string find(const Type& edge, Slot end, const std::string& id);

 private:
  std::shared_ptr<const Catalog> catalog_;
  Graph* graph_;
  std::vector<std::string> commit_ids_;  ///< The newer first.
  std::map<std::pair<TypeNumber, std::string>, std::string> noticed_;
  std::optional<Reading> tx_;  ///< Opened for the first label that the block lacks.
  std::deque<State> states_;   ///< The graph at those commits, as far as cleanup has left it.
};

}  // namespace omnigraph
