#include "store/versions.hpp"

#include "store/base/activity.hpp"

namespace omnigraph::store {
namespace {

// About as many steps as one seek costs.
constexpr int steps_before_seek = 12;

Statement select_versions(Database& db, std::string_view condition) {
  return db.prepare(std::string{"SELECT id, seq, lane, ordinal"}.append(condition));
}

Version read_version(const Statement& query) {
  const std::int64_t ordinal = query.integer(3);
  const bool deleted = ordinal < 0;
  return {position_of(query.as<Seq>(1), static_cast<std::uint32_t>(deleted ? ~ordinal : ordinal)),
          query.as<Lane>(2), deleted};
}

}  // namespace

void VersionWriter::add(const LogRecord& record) {
  if (record.type != type_ || count_ == rows_.size()) flush();
  type_ = record.type;
  seq_ = seq_of(record.position);
  const std::int64_t ordinal = ordinal_of(record.position);
  Row& row = rows_.at(count_++);
  row.id = record.id;
  row.ordinal = record.op == Op::remove ? ~ordinal : ordinal;
}

void VersionWriter::flush() {
  if (count_ == 0) return;
  // OR FAIL spares SQLite a statement journal; the transaction rolls back as a whole anyway.
  const std::size_t batch = count_ == rows_.size() ? count_ : 1;
  auto insert = db_.prepare(
      repeat_values("INSERT OR FAIL INTO versions (type, seq, lane, id, ordinal) VALUES",
                    "(?1,?2,?3,?,?)", batch));
  for (std::size_t next = 0; next < count_; insert.step()) {
    insert.with(type_, seq_, lane_);
    int index = 3;
    for (const std::size_t end = next + batch; next < end; ++next) {
      insert.bind(++index, Blob{rows_.at(next).id});
      insert.bind(++index, rows_.at(next).ordinal);
    }
  }
  count_ = 0;
}

VersionCursor::VersionCursor(Database& db, const View& view, TypeNumber type)
    : select_{select_versions(db,
                              " FROM versions WHERE type = ?1 AND id >= ?2 ORDER BY id, seq DESC")},
      view_{view},
      type_{type} {}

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

std::optional<Version> VersionCursor::newest_visible() {
  for (; row_id_ == id_; step()) {
    const Version version = read_version(select_);
    if (view_.sees(version.lane, seq_of(version.position))) {
      return version.deleted ? std::nullopt : std::optional{version};
    }
  }
  return std::nullopt;
}

std::optional<Version> VersionCursor::find(std::string_view id) {
  if (started_ && id > id_) {
    skip_to(id, true);
  } else {
    seek(id);
  }
  id_ = id;
  return newest_visible();
}

bool VersionCursor::scan(std::uint64_t most_steps, const std::function<void(Position)>& visit) {
  steps_ = 0;
  seek("");
  for (activity::Ticker ticker; row_id_ && steps_ <= most_steps;
       skip_to(id_, false), ticker.tick()) {
    if (*row_id_ <= id_) throw damaged_store("the version index is out of order");
    id_ = *row_id_;
    if (const auto version = newest_visible()) visit(version->position);
  }
  return !row_id_;
}

void scan_versions_of(Database& db, const View& view, TypeNumber type, std::string_view id,
                      const std::function<bool(const Version&)>& visit) {
  auto query = select_versions(
      db, " FROM versions WHERE type = ?1 AND id = ?2 AND seq <= ?3 ORDER BY seq DESC");
  for (query.with(type, Blob{id}, view.stretches.back().last); query.step();) {
    const Version version = read_version(query);
    if (view.sees(version.lane, seq_of(version.position)) && !visit(version)) return;
  }
}

void scan_all_versions(
    Database& db, const std::function<void(TypeNumber, std::string_view, const Version&)>& visit) {
  auto query = select_versions(db, ", type FROM versions ORDER BY type, id, seq DESC");
  for (activity::Ticker ticker; query.step(); ticker.tick()) {
    visit(query.as<TypeNumber>(4), query.bytes(0), read_version(query));
  }
}

std::optional<Version> find_version(Database& db, TypeNumber type, std::string_view id, Seq seq) {
  auto query = select_versions(db, " FROM versions WHERE type = ?1 AND id = ?2 AND seq = ?3");
  if (!query.with(type, Blob{id}, seq).step()) return std::nullopt;
  return read_version(query);
}

bool has_versions(Database& db, TypeNumber type, std::string_view id) {
  return db.integer("SELECT 1 FROM versions WHERE type = ?1 AND id = ?2 LIMIT 1", type, Blob{id}) !=
         0;
}

void erase_version(Database& db, const LogRecord& record) {
  db.run("DELETE FROM versions WHERE type = ?1 AND id = ?2 AND seq = ?3", record.type,
         Blob{record.id}, seq_of(record.position));
}

}  // namespace omnigraph::store
