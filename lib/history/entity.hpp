#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/state/graph.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

struct EntityRequest {
  std::string type;  ///< Any name that the type has had.
  std::string id;
  std::string branch{main_branch};
  std::optional<std::string> property;  ///< Only what changed this one, by any name it has had.
  std::optional<TypeNumber> only_type;  ///< Chooses among the types that answer to `type`.
  std::string at = "HEAD";              ///< The commit to look back from.
  bool only_that_property = false;      ///< A history's types have no property but `property`.
};

/// Sends one block per retained change of an entity, newest first.
/// Returns false if cleanup has reclaimed some of its changes.
bool entity_history(Graph& graph, const EntityRequest& request, ChangeSink& sink);

struct BlameLine {
  std::string property;         ///< Or `@from` and `@to`.
  std::string value;            ///< Canonical JSON; empty for null.
  std::optional<Commit> cause;  ///< Absent if cleanup has reclaimed the evidence.
  ValueType type;
  std::size_t declared_at = 0;  ///< Sorts the lines as the schema declares them.
};

struct Blame {
  Kind kind = Kind::node;
  std::string type_name;
  std::vector<BlameLine> lines;
};

/// The commit that last set each value of an existing entity, looking through merges.
[[nodiscard]] Blame blame_entity(Graph& graph, const EntityRequest& request);

/// One entity of a type. It lasts for the call that receives it.
struct BlamedRow {
  const Type& type;
  std::string_view id;
  Image image;
  const Commit& cause;
};

/// Visits each entity of a type with the commit that last changed it, looking through merges.
/// It reads neither the request's id nor its property.
void blame_rows(Graph& graph, const EntityRequest& request,
                const std::function<void(const BlamedRow&)>& visit);

}  // namespace omnigraph
