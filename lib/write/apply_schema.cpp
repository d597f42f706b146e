#include "lib/write/apply_schema.hpp"

#include <algorithm>

#include "lib/history/names.hpp"
#include "lib/text/words.hpp"
#include "lib/write/cleanup.hpp"
#include "lib/write/write.hpp"

namespace omnigraph {

SchemaResult apply_schema(Graph& graph, const SchemaRequest& request) {
  Write write{graph, request, "schema apply"};
  const Catalog& old = write.base().catalog();
  SchemaResult result{plan_schema(old, request.source, request.source_name, request.mode),
                      write.parent().version,
                      {}};
  const SchemaPlan& plan = result.plan;
  if (const auto step = std::ranges::find(plan.steps, false, &SchemaStep::supported);
      step != plan.steps.end()) {
    throw Error{ErrorKind::bad_request, step->text,
                "nothing was written; 'omnigraph schema plan' lists every step"};
  }
  // With one schema for all live branches, no merge has two to reconcile.
  if (std::vector<std::string> others = branch_names(graph); others.size() > 1) {
    std::erase(others, main_branch);
    throw Error{
        ErrorKind::bad_request,
        "cannot change the schema while other branches exist: " + excerpt(joined(others, ", ")),
        "merge or delete them first"};
  }
  if (plan.steps.empty()) return result;

  std::optional<std::string> boundary = plan.reshaped;
  for (const TypeNumber dropped : plan.dropped_types) {
    if (!boundary && State::Scan{write.base(), old.at(dropped)}.next())
      boundary = old.at(dropped).name;
  }
  write.set_schema(request.source, plan.lineages, boundary);
  try {
    result.commit = write.finish([&] {
      if (plan.drops_data && request.mode == DropMode::hard)
        erase_dropped_data(graph, request.actor);
    });
  } catch (...) {
    graph.forget_catalogs();
    throw;
  }
  ++result.version;
  return result;
}

}  // namespace omnigraph
