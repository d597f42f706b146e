#include "cli/commands/commands.hpp"
#include "lib/format/documents.hpp"
#include "lib/io/input.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::cli {
namespace {

SchemaRequest& declare_new_schema(Command& command, Context& context) {
  auto& request = command.state<SchemaRequest>();
  context.accept_positional_address(command);
  command.option("--schema", "FILE", "The new schema", request.source_name).required();
  branch_flag(command, request.branch);
  command.flag("--allow-data-loss",
               "Make drops hard: erase their data, and with it all earlier changes",
               [&] { request.mode = DropMode::hard; });
  return request;
}

// `applied` is null for a plan.
void print_plan(Context& context, const SchemaPlan& plan, const SchemaResult* applied) {
  if (context.json()) {
    JsonOut& json = context.document();
    json.field("uri", context.address()).field("supported", plan.supported());
    if (applied != nullptr) json.field("applied", applied->commit.has_value());
    json.field("step_count", plan.steps.size());
    if (applied != nullptr) json.field("graph_manifest_version", applied->version);
    write_steps(json.key("steps"), plan.steps);
    return;
  }
  context.print("schema {} for {}", applied != nullptr ? "apply" : "plan", context.address());
  context.print(plan.supported() ? "supported: yes" : "supported: no");
  if (applied != nullptr) {
    context.print(applied->commit ? "applied: yes" : "applied: no");
    context.print("graph_manifest_version: {}", applied->version);
  }
  for (const SchemaStep& step : plan.steps) context.print("- " + step.text());
  if (plan.steps.empty()) context.print("no schema changes");
}

}  // namespace

void declare_schema_plan(Command& command, Context& context) {
  command.notes = {
      "Lists the steps from the stored schema to a new one, and says whether all are supported. It "
      "changes nothing, and exits with 0 either way. It warns of each boundary, and if apply would "
      "be refused.",
      {"schema plan --schema schema.pg"}};
  SchemaRequest& request = declare_new_schema(command, context);
  command.action = [&] {
    request.source = read_file(request.source_name, "schema_bytes");
    const SchemaForecast forecast = forecast_schema(context.graph(), request);
    for (const std::string& step : forecast.boundaries)
      warn("this is a schema boundary for readers without --schema-changes: " + step);
    if (const auto& refusal = forecast.refusal) {
      warn(fmt::format("apply would be refused: {}", refusal->what()));
      for (const std::string& more : refusal->more) warn("apply would be refused: " + more);
      for (const std::string& hint : refusal->other_hints) warn(hint);
    }
    print_plan(context, forecast.plan, nullptr);
  };
}

void declare_schema_apply(Command& command, Context& context) {
  command.notes = {
      "Changes a branch's schema in one commit, and rewrites no entity. Adding, renaming, widening "
      "or dropping a property makes that commit a schema boundary, unless the type is @evolving. "
      "Readers cross one with --schema-changes, or with a new baseline.",
      {"schema apply --schema schema.pg"},
      {4, 75}};
  SchemaRequest& request = declare_new_schema(command, context);
  commit_flags(command, request);
  command.action = [&] {
    request.source = read_file(request.source_name, "schema_bytes");
    request.actor = context.actor();
    const SchemaResult result = apply_schema(context.graph(), request);
    print_plan(context, result.plan, &result);
    print_receipt(context, result.commit);
  };
}

}  // namespace omnigraph::cli
