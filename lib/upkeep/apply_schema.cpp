#include <algorithm>

#include "lib/state/commit_names.hpp"
#include "lib/state/forgotten_keys.hpp"
#include "lib/state/hash_folder.hpp"
#include "lib/upkeep/sweep.hpp"
#include "lib/write/constraints.hpp"
#include "lib/write/schema_checks.hpp"
#include "lib/write/write_path.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph {
namespace {

bool drops_hard(const SchemaPlan& plan, const SchemaRequest& request) {
  return plan.drops_data && request.mode == DropMode::hard;
}

}  // namespace

SchemaResult apply_schema(Graph& graph, const SchemaRequest& request) {
  Writing tx{graph};
  Write write{tx, request, "schema apply"};
  SchemaResult result{plan_on(write.base(), request.source, request.source_name, request.mode),
                      write.parent().version,
                      {}};
  if (result.plan.steps.empty()) return result;
  write.set_schema(request.source, result.plan);
  if (drops_hard(result.plan, request)) require_main_alone(tx);
  result.commit = write.finish();
  if (result.commit && drops_hard(result.plan, request)) {
    erase_dropped_data(tx, request.actor);
    remove_row_hashes(graph.store().path());
  }
  tx.commit();
  ++result.version;
  return result;
}

SchemaForecast forecast_schema(Graph& graph, const SchemaRequest& request) {
  Reading tx{graph};
  const store::Branch branch = branch_named(tx, request.branch);
  State state{tx, tx.commit_at(branch.head)};
  SchemaForecast forecast{plan_on(state, request.source, request.source_name, request.mode)};
  const SchemaPlan& plan = forecast.plan;
  for (const SchemaStep& step : plan.steps) {
    const bool drops_entities = step.action == SchemaStep::Action::drop_type &&
                                std::ranges::any_of(plan.dropped_types, [&](TypeNumber number) {
                                  const Type& type = state.catalog().at(number);
                                  return type.id == step.type_id && State::Scan{state, type}.next();
                                });
    const bool carried = step.evolving && step.action != SchemaStep::Action::rename_type;
    if (drops_entities || (step.reshapes && !carried)) forecast.boundaries.push_back(step.text());
  }
  try {
    if (plan.steps.empty()) return forecast;
    require_supported(plan);
    require_newest_schema(tx, branch);
    if (drops_hard(plan, request)) require_main_alone(tx);
    const Catalog next{request.source, plan.lineages};
    require_no_rounding(state, next);
    ForgottenKeys{tx}.require_still_known(state.catalog(), next);
    require_data_fits(state, next);
  } catch (const Error& error) {
    if (error.kind != ErrorKind::bad_request) throw;
    forecast.refusal = error;
  }
  return forecast;
}

}  // namespace omnigraph
