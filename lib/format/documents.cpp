#include "lib/format/documents.hpp"

#include "lib/text/json.hpp"

namespace omnigraph {
namespace {

void write_event(JsonOut& json, const JournalEvent& event) {
  json.begin_object().field("seq", event.seq).field("kind", event.kind).field("tool", event.tool);
  json.field("branch", event.branch).field_if("actor_id", event.actor).field("at", event.at);
  if (event.commit_id) {
    json.field("graph_commit_id", event.commit_id).key("tags").begin_array();
    for (const std::string& tag : event.tags) json.value(tag);
    json.end_array().key("counts").begin_object();
    write_counts(json, event.counts);
    json.end_object().field_if("changes_sha256", event.changes_sha256);
  }
  json.field_if("witness", event.witness)
      .field("prev_hash", event.prev_hash)
      .field("hash", event.hash);
  json.end_object();
}

}  // namespace

void write_cause(JsonOut& json, const Commit& commit) {
  json.begin_object()
      .field("graph_commit_id", commit.id)
      .field_if("parent_commit_id", commit.parent_id);
  json.field_if("merged_parent_commit_id", commit.merged_parent_id)
      .field("authored_branch", commit.branch);
  json.field_if("actor_id", commit.actor).field("authored_at", commit.created_at).end_object();
}

void write_commit(JsonOut& json, const Commit& commit, bool with_counts) {
  json.begin_object().field("graph_commit_id", commit.id);
  json.field("graph_branch",
             commit.branch == main_branch ? std::nullopt : std::optional{commit.branch});
  json.field("graph_manifest_version", commit.version).field("parent_commit_id", commit.parent_id);
  json.field("merged_parent_commit_id", commit.merged_parent_id).field("actor_id", commit.actor);
  json.field("created_at", commit.created_at).field_if("message", commit.message);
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

void write_baseline(JsonOut& json, const Baseline& baseline) {
  json.begin_object().field("snapshot_commit_id", baseline.snapshot_commit_id);
  json.field("resume_cursor", baseline.resume_cursor).end_object();
}

void write_branches(JsonOut& json, const std::vector<std::string>& names) {
  json.begin_object().key("branches").begin_array();
  for (const std::string& name : names) json.value(name);
  json.end_array().end_object();
}

void write_schema(JsonOut& json, const Catalog& catalog) {
  json.begin_object().field("schema_source", catalog.source()).end_object();
}

void write_error(JsonOut& json, const Error& error, bool with_status) {
  const ErrorTraits& traits = traits_of(error.kind);
  std::string message = error.what();
  for (const std::string& other : error.more) message += "; " + other;
  Json body{{"error", message}};
  if (with_status && traits.status != 0) body["status"] = traits.status;
  if (!traits.code.empty()) body["code"] = traits.code;
  if (!error.details.empty()) body.update(Json::parse(error.details));
  json.raw(compact(body));
}

void write_journal(JsonOut& json, Graph& graph, const JournalRequest& request) {
  json.begin_object().key("events").begin_array();
  const JournalEnd end =
      read_journal(graph, request, [&](const JournalEvent& event) { write_event(json, event); });
  json.end_array().field("cursor", end.cursor);
  if (end.gap) json.field("gap", true);
  json.end_object();
}

void write_properties(JsonOut& json, const Type& type, const Fields& fields) {
  for (const Property& property : type.properties)
    json.key(property.name).raw(fields.json(property.slot));
}

}  // namespace omnigraph
