#include "store/index/signposts.hpp"

#include "omnigraph/error.hpp"

namespace omnigraph::store {

Version read_version(const Statement& row) {
  const std::int64_t ordinal = row.integer(3);
  const bool deleted = ordinal < 0;
  return {position_of(row.as<Seq>(1), static_cast<std::uint32_t>(deleted ? ~ordinal : ordinal)),
          row.as<Lane>(2), deleted};
}

std::optional<Version> first_signpost(Database& db, TypeNumber type) {
  if (db.format() < 3) return std::nullopt;
  auto row =
      db.prepare("SELECT id, seq, lane, ordinal FROM signposts WHERE type = ?1 AND id = x''");
  return row.with(type).step() ? std::optional{read_version(row)} : std::nullopt;
}

std::optional<std::string> misleading_signpost(Database& db) {
  if (db.format() < 3) return std::nullopt;
  LogScan log{db};
  LogRecord record;
  activity::Ticker ticker;
  for (auto rows = db.prepare("SELECT id, seq, lane, ordinal, type FROM signposts WHERE id > x''");
       rows.step(); ticker.tick()) {
    const Version version = read_version(rows);
    const Version first = first_signpost(db, rows.as<TypeNumber>(4)).value_or(Version{});
    log.seek(version.position);
    if (!log.next(record) || record.type != rows.as<TypeNumber>(4) || record.id != rows.bytes(0) ||
        version != Version{record.position, first.lane, record.op == Op::remove} ||
        seq_of(version.position) != seq_of(first.position)) {
      return rows.text(0);
    }
  }
  return std::nullopt;
}

std::pair<Version, bool> SignpostedChanges::signpost_for(std::string_view id) {
  auto row = db_.prepare(R"sql(
    SELECT id, seq, lane, ordinal FROM signposts WHERE type = ?1 AND id <= ?2
    ORDER BY id DESC LIMIT 1)sql");
  if (!row.with(type_, Blob{id}).step()) throw damaged_store("a signpost is missing");
  return {read_version(row), !id.empty() && row.bytes(0) == id};
}

void SignpostedChanges::read_up_to(std::string_view id) {
  do {
    step();
  } while (holds_ && record_.id < id);
}

std::optional<Version> SignpostedChanges::find(std::string_view id) {
  const bool ahead = clear_from_ && id >= *clear_from_;
  // Within the chunk in hand, reading on is cheaper than asking the way.
  while (ahead && holds_ && record_.id < id && record_.position < log_.chunk_last()) step();
  if (!ahead || (holds_ && record_.id < id)) {
    const auto [signpost, is_own] = signpost_for(id);
    if (is_own) {
      clear_from_.reset();
      return signpost;
    }
    if (!ahead || signpost.position > record_.position) log_.seek(signpost.position);
    read_up_to(id);
  }
  clear_from_ = id;
  return holds_ && record_.id == id ? std::optional{version()} : std::nullopt;
}

void SignpostedChanges::start(std::string_view id) {
  clear_from_.reset();
  log_.seek(signpost_for(id).first.position);
  read_up_to(id);
}

void SignpostedChanges::step() {
  holds_ = log_.next(record_) && record_.type == type_;
}

}  // namespace omnigraph::store
