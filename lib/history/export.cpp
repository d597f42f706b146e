#include "lib/history/export.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/history/names.hpp"
#include "lib/history/state.hpp"
#include "lib/text/words.hpp"
#include "store/store.hpp"

namespace omnigraph {

void export_graph(Graph& graph, const ExportRequest& request, ChangeSink& sink) {
  const store::Reading reading{graph.store()};
  const store::CommitRow commit =
      resolve_commit(graph, request.at.value_or("HEAD"), request.branch);
  require_state(commit);
  State state{graph, commit};
  const std::vector<std::string> names = state.catalog().names();
  for (const std::string& name : request.types) {
    if (std::ranges::find(names, name) != names.end()) continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("unknown export type '{}'{}", name, did_you_mean(name, names))};
  }
  std::vector<const Type*> types = state.catalog().export_order();
  std::erase_if(types, [&](const Type* type) {
    return (!request.types.empty() && !request.types.contains(type->name)) ||
           (request.id && !state.contains(*type, *request.id));
  });
  if (request.id && types.empty()) {
    throw Error{ErrorKind::not_found,
                fmt::format("no entity has id '{}' at commit '{}'", *request.id, commit.id),
                "'omnigraph history TYPE ID' shows when an entity existed"};
  }

  activity::begin("reading entities");
  sink.begin_block({.cause = commit, .snapshot = true, .catalog = state.shared_catalog()});
  for (const Type* type : types) {
    if (request.id) {
      sink.change({type, Op::insert, *request.id, {}, state.find(*type, *request.id).value_or("")});
    } else {
      state.send_all(*type, Op::insert, sink);
    }
  }
  sink.end_block();
}

Census take_census(Graph& graph, const std::string& branch) {
  const store::Reading reading{graph.store()};
  const store::Branch found = branch_named(graph, branch);
  const store::CommitRow head = store::commit_at(graph.db(), found.head);
  const auto catalog = graph.catalog(head.catalog);
  auto counts = count_entities(graph, head);
  Census census{found.name, head.version, {}};
  for (const Type* type : catalog->export_order()) {
    census.types.push_back({type->kind, type->name, counts[type->number]});
  }
  return census;
}

}  // namespace omnigraph
