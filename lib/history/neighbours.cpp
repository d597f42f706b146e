#include "lib/history/neighbours.hpp"

#include <utility>

#include "lib/text/json_text.hpp"

namespace omnigraph {

IdsByType neighbourhood(State& state, const Type& type, const std::string& id,
                        std::uint64_t depth) {
  const Catalog& catalog = state.catalog();
  IdsByType found{{&type, {id}}};
  IdsByType frontier = found;
  activity::Ticker ticker;
  const auto follow = [&](const Type& edge, Slot end, const std::string& node_id) {
    const Type* other = &catalog.at(end == from_slot ? edge.to_type : edge.from_type);
    state.holders(edge, end, json_string(node_id), [&](std::string_view edge_id, Image image) {
      ticker.tick();
      found[&edge].emplace(edge_id);
      const std::string other_id = unquote(Fields{image}[end == from_slot ? to_slot : from_slot]);
      if (found[other].insert(other_id).second) frontier[other].insert(other_id);
      return true;
    });
  };
  for (; depth > 0 && !frontier.empty(); --depth) {
    for (const auto& [node_type, ids] : std::exchange(frontier, {})) {
      for (const auto& [edge, end] : catalog.edges_at(*node_type)) {
        for (const std::string& node_id : ids) follow(*edge, end, node_id);
      }
    }
  }
  return found;
}

}  // namespace omnigraph
