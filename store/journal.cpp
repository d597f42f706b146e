#include "store/journal.hpp"

#include <algorithm>

#include "omnigraph/error.hpp"

namespace omnigraph::store {
namespace {

JournalEvent read_event(const Statement& row) {
  JournalEvent event{
      .seq = row.integer(0),
      .kind = row.text(1),
      .tool = row.text(2),
      .branch = row.optional_text(3),
      .actor = row.optional_text(4),
      .at = row.integer(5),
      .commit_id = row.optional_text(6),
      .counts = {row.as<std::uint64_t>(8), row.as<std::uint64_t>(9), row.as<std::uint64_t>(10)},
      .changes_sha256 = row.optional_text(11),
      .witness = row.optional_text(12),
      .prev_hash = row.text(13),
      .hash = row.text(14)};
  for (std::string_view tags = row.bytes(7); !tags.empty();) {
    event.tags.emplace_back(tags.substr(0, tags.find(' ')));
    tags.remove_prefix(std::min(tags.size(), event.tags.back().size() + 1));
  }
  return event;
}

}  // namespace

void insert_event(Database& db, const JournalEvent& event) {
  std::string tags;
  for (const std::string& tag : event.tags) tags.append(tags.empty() ? "" : " ").append(tag);
  db.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", event.seq,
         event.kind, event.tool, event.branch, event.actor, event.at, event.commit_id, tags,
         event.counts.inserts, event.counts.updates, event.counts.deletes, event.changes_sha256,
         event.witness, event.prev_hash, event.hash);
}

std::optional<JournalEvent> last_event(Database& db) {
  auto query = db.prepare("SELECT * FROM journal ORDER BY seq DESC LIMIT 1");
  if (!query.step()) return std::nullopt;
  return read_event(query);
}

void scan_events(Database& db, std::int64_t since,
                 const std::function<bool(const JournalEvent&)>& visit) {
  auto query = db.prepare("SELECT * FROM journal WHERE seq > ?1 ORDER BY seq");
  query.with(since);
  for (activity::Ticker ticker; query.step() && visit(read_event(query));) ticker.tick();
}

}  // namespace omnigraph::store
