#include "lib/format/documents.hpp"

namespace omnigraph {
namespace {

void write_conflict(JsonOut& json, const MergeConflict& conflict) {
  json.begin_object()
      .field("entity_kind", conflict.entity_kind)
      .field("type_name", conflict.type_name);
  if (!conflict.entity_id.empty()) json.field("entity_id", conflict.entity_id);
  json.field("kind", conflict.kind).field("message", conflict.message);
  if (conflict.values) {
    json.key("properties").begin_array();
    for (const auto& [property, base, ours, theirs] : *conflict.values) {
      json.begin_object().field("name", property);
      json.key("base").raw(base).key("ours").raw(ours).key("theirs").raw(theirs).end_object();
    }
    json.end_array();
  }
  json.end_object();
}

void write_details(JsonOut& json, const ErrorDetails& details) {
  if (const auto& limit = details.resource_limit) {
    json.key("resource_limit").begin_object().field("resource", limit->resource);
    json.field("limit", limit->limit).field("actual", limit->actual).end_object();
  }
  if (const auto& entity = details.key_conflict) {
    json.key("key_conflict").begin_object().field("entity_kind", entity->kind);
    json.field("type_name", entity->type_name).field("entity_id", entity->id).end_object();
  }
  if (const auto& heads = details.precondition_failure) {
    json.key("precondition_failure").begin_object();
    json.field("expected", heads->expected).field("actual", heads->actual).end_object();
  }
  if (!details.merge_conflicts.empty()) {
    json.key("merge_conflicts").begin_array();
    for (const MergeConflict& conflict : details.merge_conflicts) write_conflict(json, conflict);
    json.end_array();
  }
  json.field_if("graph_commit_id", details.graph_commit_id);
}

void write_obstacle(JsonOut& json, const Obstacle& obstacle) {
  if (obstacle.reason == "gap") {
    json.key("change_feed_gap").begin_object();
    if (!obstacle.cursor.empty()) json.field("cursor", obstacle.cursor);
    json.field("first_unreadable_commit_id", obstacle.commit_id).end_object();
    if (!obstacle.resume_commit_id.empty())
      json.field("resume_commit_id", obstacle.resume_commit_id);
  } else if (!obstacle.reason.empty()) {
    json.key("change_diff_refusal").begin_object();
    json.field("reason", obstacle.reason).field("graph_commit_id", obstacle.commit_id);
    if (!obstacle.type_name.empty()) json.field("type_name", obstacle.type_name);
    json.end_object();
  }
}

}  // namespace

void write_error(JsonOut& json, const Error& error, bool with_status) {
  const ErrorTraits& traits = traits_of(error.kind);
  std::string message = error.what();
  for (const std::string& other : error.more) message += "; " + other;
  json.field("error", message);
  if (with_status && traits.status != 0) json.field("status", traits.status);
  if (!traits.code.empty()) json.field("code", traits.code);
  if (error.details.remote_keys.empty()) {
    write_details(json, error.details);
    write_obstacle(json, error.obstacle);
  }
  for (const auto& [name, value] : error.details.remote_keys) json.escaped_key(name).raw(value);
}

}  // namespace omnigraph
