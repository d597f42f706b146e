#include "store/journal.hpp"

#include <algorithm>

#include "omnigraph/error.hpp"
#include "store/queries.hpp"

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

JournalEvent Queries::last_event() {
  auto query = db_.prepare("SELECT * FROM journal ORDER BY seq DESC LIMIT 1");
  return query.step() ? read_event(query) : JournalEvent{};
}

JournalEvent Queries::event_at(std::int64_t seq) {
  auto query = db_.prepare("SELECT * FROM journal WHERE seq = ?1");
  return query.with(seq).step() ? read_event(query) : JournalEvent{};
}

// No index leads there. But each commit has one event, and those are in the commits' order, so the
// wanted event is at least as many events ahead as its commit is commits ahead.
JournalEvent Queries::event_of(const CommitRow& commit) {
  auto query =
      db_.prepare("SELECT * FROM journal WHERE seq >= ?1 AND commit_id NOT NULL ORDER BY seq");
  const auto wanted = static_cast<std::int64_t>(commit.seq);
  for (std::int64_t from = wanted; query.with(from).step();) {
    JournalEvent event = read_event(query);
    const std::int64_t ahead =
        wanted - db_.integer("SELECT seq FROM commits WHERE id = ?1", event.commit_id);
    if (ahead == 0) return event;
    if (ahead < 0) break;
    from = event.seq + ahead;
  }
  throw damaged_store("a commit has no event");
}

void Queries::scan_events(std::int64_t since,
                          const std::function<bool(const JournalEvent&)>& visit) {
  auto query = db_.prepare("SELECT * FROM journal WHERE seq > ?1 ORDER BY seq");
  query.with(since);
  for (activity::Ticker ticker; query.step() && visit(read_event(query));) ticker.tick();
}

}  // namespace omnigraph::store
