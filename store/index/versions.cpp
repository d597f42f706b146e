#include "store/index/versions.hpp"

#include "omnigraph/error.hpp"
#include "store/queries.hpp"

namespace omnigraph::store {
namespace {

// About as many steps as one seek costs.
constexpr int steps_before_seek = 12;
// A quarter of a chunk, so that a search seldom unpacks two.
constexpr std::size_t bytes_between_signposts = 4000;

// OR FAIL spares SQLite a statement journal; the transaction rolls back as a whole anyway.
constexpr BatchInsert::Sql insert_versions{
    "INSERT OR FAIL INTO versions (lane, seq, type, id, ordinal) VALUES", "(?1,?2,?,?,?)"};
constexpr BatchInsert::Sql insert_signposts{
    "INSERT OR FAIL INTO signposts (lane, seq, type, id, ordinal) VALUES", "(?1,?2,?,?,?)"};

Statement select_versions(Database& db, std::string_view condition) {
  return db.prepare(std::string{"SELECT id, seq, lane, ordinal FROM versions"}.append(condition));
}

std::int64_t stored_ordinal(const LogRecord& record) {
  const std::int64_t ordinal = ordinal_of(record.position);
  return record.op == Op::remove ? ~ordinal : ordinal;
}

// The first type from `from` on that has a row in `versions` or in `signposts`.
std::optional<TypeNumber> next_indexed_type(Database& db, TypeNumber from) {
  const std::string in_signposts =
      db.format() < 3 ? "" : " UNION ALL SELECT type FROM signposts WHERE type >= ?1";
  auto row = db.prepare("SELECT type FROM versions WHERE type >= ?1" + in_signposts +
                        " ORDER BY type LIMIT 1");
  return row.with(from).step() ? std::optional{row.as<TypeNumber>(0)} : std::nullopt;
}

void scan_versions_of_type(Database& db, TypeNumber type, const VersionVisitor& visit) {
  std::optional<SignpostedChanges> oldest;
  if (const auto first = first_signpost(db, type)) oldest.emplace(db, type, *first).start("");
  auto rows = select_versions(db, " WHERE type = ?1 ORDER BY id, seq DESC");
  bool has_row = rows.with(type).step();
  for (activity::Ticker ticker;; ticker.tick()) {
    if (oldest && oldest->holds() && (!has_row || oldest->id() < rows.bytes(0))) {
      visit(type, oldest->id(), oldest->version());
      oldest->step();
    } else if (has_row) {
      visit(type, rows.bytes(0), read_version(rows));
      has_row = rows.step();
    } else {
      return;
    }
  }
}

// The version of `id` in its type's first commit, if `wanted` takes that commit.
std::optional<Version> oldest_version(Database& db, TypeNumber type, std::string_view id,
                                      const std::function<bool(Lane, Seq)>& wanted) {
  const auto first = first_signpost(db, type);
  if (!first || !wanted(first->lane, seq_of(first->position))) return std::nullopt;
  return SignpostedChanges{db, type, *first}.find(id);
}

}  // namespace

void VersionWriter::begin_type(const LogRecord& first) {
  flush();
  type_ = first.type;
  sets_signposts_ = next_indexed_type(db_, first.type) != first.type;
  bytes_since_signpost_ = 0;
  rows_ = std::make_unique<BatchInsert>(db_, sets_signposts_ ? insert_signposts : insert_versions,
                                        lane_, seq_of(first.position));
  if (sets_signposts_) rows_->add(first.type, "", stored_ordinal(first));
}

void VersionWriter::add(const LogRecord& record) {
  if (record.type != type_) begin_type(record);
  if (sets_signposts_) {
    // Counting the change itself gives each large one a signpost, which answers without reading it.
    bytes_since_signpost_ += record.id.size() + record.before.size() + record.after.size();
    if (bytes_since_signpost_ < bytes_between_signposts) return;
    bytes_since_signpost_ = 0;
  }
  rows_->add(record.type, record.id, stored_ordinal(record));
}

void VersionWriter::flush() {
  if (rows_) rows_->flush();
}

VersionCursor::VersionCursor(Database& db, const View& view, TypeNumber type)
    : db_{db},
      select_{select_versions(db, " WHERE type = ?1 AND id >= ?2 ORDER BY id, seq DESC")},
      view_{view},
      type_{type} {
  const auto first = first_signpost(db, type);
  if (first && view.sees(first->lane, seq_of(first->position))) oldest_.emplace(db, type, *first);
}

void VersionCursor::seek(std::string_view id) {
  select_.with();
  bound_ = id;
  select_.with(type_, Blob{bound_});
  started_ = true;
  step();
}

void VersionCursor::step() {
  ++steps_;
  row_id_ = select_.step() ? std::optional{select_.bytes(0)} : std::nullopt;
}

void VersionCursor::skip_to(std::string_view id, bool inclusive) {
  for (int steps = 0; row_id_ && (inclusive ? *row_id_ < id : *row_id_ == id); ++steps) {
    if (steps == steps_before_seek) {
      seek(inclusive ? std::string{id} : std::string{id} + '\0');
      return;
    }
    step();
  }
}

std::optional<Version> VersionCursor::newest_row() {
  const Seq last = view_.stretches.back().last;
  for (int steps = 0; row_id_ == id_; step(), ++steps) {
    const Version version = read_version(select_);
    if (view_.sees(version.lane, seq_of(version.position))) return version;
    if (steps < steps_before_seek || seq_of(version.position) <= last) continue;
    // An old view does not pay for all that has happened since.
    auto older =
        select_versions(db_, " WHERE type = ?1 AND id = ?2 AND seq <= ?3 ORDER BY seq DESC");
    for (older.with(type_, Blob{id_}, last); older.step(); ++steps_) {
      const Version old = read_version(older);
      if (view_.sees(old.lane, seq_of(old.position))) return old;
    }
    break;
  }
  return std::nullopt;
}

std::optional<Version> VersionCursor::newest(std::string_view id) {
  if (started_ && id > id_) {
    skip_to(id, true);
  } else {
    seek(id);
  }
  id_ = id;
  const auto version = newest_row();
  return !version && oldest_ ? oldest_->find(id) : version;
}

bool VersionCursor::scan(std::string_view from, std::uint64_t most_steps,
                         const std::function<bool(std::string_view, Position)>& visit) {
  steps_ = 0;
  id_.clear();
  seek(from);
  if (oldest_) oldest_->start(from);
  for (activity::Ticker ticker; steps_ <= most_steps; ticker.tick()) {
    const bool has_old = oldest_ && oldest_->holds() && (!row_id_ || oldest_->id() <= *row_id_);
    if (!has_old && !row_id_) return true;
    const std::string_view id = has_old ? oldest_->id() : row_id_.value_or("");
    if (id <= id_) throw damaged_store("the version index is out of order");
    id_ = id;
    auto version = newest_row();
    if (oldest_ && has_old) {
      if (!version) version = oldest_->version();
      oldest_->step();
      ++steps_;
    }
    if (version && !version->deleted && !visit(id_, version->position)) return true;
    skip_to(id_, false);
  }
  return false;
}

void Queries::scan_versions_of(const View& view, TypeNumber type, std::string_view id,
                               const std::function<bool(const Version&)>& visit) {
  auto query = select_versions(db_, " WHERE type = ?1 AND id = ?2 AND seq <= ?3 ORDER BY seq DESC");
  for (query.with(type, Blob{id}, view.stretches.back().last); query.step();) {
    const Version version = read_version(query);
    if (view.sees(version.lane, seq_of(version.position)) && !visit(version)) return;
  }
  const auto seen = [&](Lane lane, Seq seq) { return view.sees(lane, seq); };
  if (const auto version = oldest_version(db_, type, id, seen)) visit(*version);
}

void scan_all_versions(Database& db, const VersionVisitor& visit) {
  for (TypeNumber from{}; const auto type = next_indexed_type(db, from);) {
    if (*type < from || *type == TypeNumber{UINT32_MAX})
      throw damaged_store("the version index is out of order");
    scan_versions_of_type(db, *type, visit);
    from = TypeNumber{static_cast<std::uint32_t>(*type) + 1};
  }
}

std::optional<Version> Queries::find_version(TypeNumber type, std::string_view id, Seq seq) {
  auto query = select_versions(db_, " WHERE type = ?1 AND id = ?2 AND seq = ?3");
  if (query.with(type, Blob{id}, seq).step()) return read_version(query);
  return oldest_version(db_, type, id, [&](Lane, Seq first) { return first == seq; });
}

void erase_version(Database& db, const LogRecord& record) {
  // A signpost holds the entity's id too.
  for (const char* erase : {"DELETE FROM versions WHERE type = ?1 AND id = ?2 AND seq = ?3",
                            "DELETE FROM signposts WHERE type = ?1 AND id = ?2 AND seq = ?3"}) {
    db.run(erase, record.type, Blob{record.id}, seq_of(record.position));
  }
}

}  // namespace omnigraph::store
