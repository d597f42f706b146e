#include "lib/journal/chain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"
#include "store/journal.hpp"
#include "store/queries.hpp"

namespace omnigraph {

void ChangeDigest::change(const Change& change) {
  for (const std::string_view part : {std::string_view{change.type->id}, change.id,
                                      name_of(change.op), change.before, change.after}) {
    append_netstring(pending_, part);
  }
  // Long runs let the hash work on whole blocks in place.
  if (pending_.size() < 32'768) return;
  sha_.add(pending_);
  pending_.clear();
}

std::vector<std::string> tags_of(const store::CommitRow& commit, const Catalog& catalog) {
  std::vector<std::string> tags;
  for (const store::Run& run : commit.runs) {
    const Type& type = catalog.at(run.type);
    tags.push_back(fmt::format("{}:{}", name_of(type.kind), type.name));
  }
  std::ranges::sort(tags);
  return tags;
}

JournalEvent mutation_event(std::string tool, const store::CommitRow& commit,
                            std::vector<std::string> tags, std::string changes_sha256) {
  return {.kind = std::string{mutation_kind},
          .tool = std::move(tool),
          .branch = commit.branch,
          .actor = commit.actor,
          .at = commit.created_at,
          .commit_id = commit.id,
          .tags = std::move(tags),
          .counts = commit.counts,
          .changes_sha256 =
              has_digest(commit) ? std::optional{std::move(changes_sha256)} : std::nullopt};
}

std::string hash_of(const JournalEvent& event) {
  using std::to_string;
  std::string bytes;
  for (const std::string& field :
       {event.prev_hash, to_string(event.seq), event.kind, event.tool, event.branch.value_or(""),
        event.actor.value_or(""), to_string(event.at), event.commit_id.value_or(""),
        joined(event.tags, " "), to_string(event.counts.inserts), to_string(event.counts.updates),
        to_string(event.counts.deletes), event.changes_sha256.value_or(""),
        event.witness.value_or("")}) {
    append_netstring(bytes, field);
  }
  return Sha256{}.add(bytes).hex();
}

std::optional<std::string> checked_label(const std::optional<std::string>& text,
                                         std::string_view what) {
  if (!text || text->empty()) return std::nullopt;
  if (!is_utf8(*text))
    throw Error{ErrorKind::bad_request, fmt::format("the {} is not UTF-8 text", what)};
  return text;
}

void append_event(store::Database& db, JournalEvent event) {
  const JournalEvent last = store::Queries{db}.last_event();
  event.seq = last.seq + 1;
  event.prev_hash = last.seq > 0 ? last.hash : genesis_hash();
  if (!event.commit_id && event.at == 0) event.at = now_micros();
  event.hash = hash_of(event);
  store::insert_event(db, event);
}

}  // namespace omnigraph
