#include "lib/format/documents.hpp"

#include "omnigraph/graph.hpp"

namespace omnigraph {

void write_cause(JsonOut& json, const Commit& commit) {
  json.begin_object().field("graph_commit_id", commit.id);
  json.field_if("parent_commit_id", commit.parent_id);
  json.field_if("merged_parent_commit_id", commit.merged_parent_id);
  json.field("authored_branch", commit.branch);
  json.field_if("actor_id", commit.actor).field("authored_at", commit.created_at);
  json.field_if("message", commit.message).end_object();
}

void write_commit(JsonOut& json, const Commit& commit) {
  json.field("graph_commit_id", commit.id);
  json.field("graph_branch",
             commit.branch == main_branch ? std::nullopt : std::optional{commit.branch});
  json.field("graph_manifest_version", commit.version).field("parent_commit_id", commit.parent_id);
  json.field("merged_parent_commit_id", commit.merged_parent_id).field("actor_id", commit.actor);
  json.field("created_at", commit.created_at).field_if("message", commit.message);
  if (commit.changes_schema) json.field("changes_schema", true);
}

void write_listed_commit(JsonOut& json, const Commit& commit, bool with_counts) {
  write_commit(json.begin_object(), commit);
  if (with_counts) {
    write_counts(json.key("counts").begin_object(), commit.counts);
    json.end_object();
  }
  json.end_object();
}

void write_counts(JsonOut& json, const Counts& counts) {
  json.field("insert", counts.inserts)
      .field("update", counts.updates)
      .field("delete", counts.deletes);
}

void write_steps(JsonOut& json, const std::vector<SchemaStep>& steps) {
  json.begin_array();
  for (const SchemaStep& step : steps) json.raw(json_of(step));
  json.end_array();
}

void write_properties(JsonOut& json, const Type& type, const Fields& fields) {
  for (const Property& property : type.properties)
    json.escaped_key(property.name).raw(fields.json(property.slot));
}

}  // namespace omnigraph
