#include "lib/journal/document.hpp"

#include "lib/format/documents.hpp"

namespace omnigraph {
namespace {

void write_event(JsonOut& json, const JournalEvent& event) {
  json.begin_object().field("seq", event.seq).field("kind", event.kind).field("tool", event.tool);
  json.field("branch", event.branch).field_if("actor_id", event.actor).field("at", event.at);
  if (event.commit_id) {
    json.field("graph_commit_id", event.commit_id).field("tags", event.tags);
    write_counts(json.key("counts").begin_object(), event.counts);
    json.end_object().field_if("changes_sha256", event.changes_sha256);
  }
  json.field_if("witness", event.witness)
      .field("prev_hash", event.prev_hash)
      .field("hash", event.hash);
  json.end_object();
}

}  // namespace

void write_journal(JsonOut& json, Graph& graph, const JournalRequest& request) {
  json.key("events").begin_array();
  const JournalEnd end =
      read_journal(graph, request, [&](const JournalEvent& event) { write_event(json, event); });
  json.end_array().field("cursor", end.cursor);
  if (end.gap) json.field("gap", true);
}

}  // namespace omnigraph
