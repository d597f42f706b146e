#include "store/log.hpp"

#include <utility>

#include "store/base/compression.hpp"

namespace omnigraph::store {
namespace {

// Larger chunks pack little better, and make every single record dearer to fetch.
constexpr std::size_t chunk_bytes = 16'000;
// Unpacking has a fixed cost, which a feed of small commits would pay for each.
constexpr std::size_t least_compressed_bytes = 2000;
constexpr std::int64_t zstd_codec = 1;
constexpr std::size_t cache_bytes = std::size_t{8} << 20;
constexpr std::size_t cache_slots = 512;
// So many chunks in a row mark a long scan, and no page or small graph starts a thread.
constexpr std::size_t streak_before_reading_ahead = 64;

}  // namespace

void append_record(std::string& out, const LogRecord& record) {
  append_varint(out, ordinal_of(record.position));
  append_varint(
      out, (static_cast<std::uint64_t>(record.type) << 2) | static_cast<std::uint64_t>(record.op));
  append_sized(out, record.id);
  append_sized(out, record.before);
  append_sized(out, record.after);
}

LogRecord read_record(ByteReader& reader, Seq seq) {
  const Position position = position_of(seq, static_cast<std::uint32_t>(reader.varint()));
  const std::uint64_t type_and_op = reader.varint();
  return {position,
          static_cast<TypeNumber>(type_and_op >> 2),
          static_cast<Op>(type_and_op & 3),
          reader.sized(),
          reader.sized(),
          reader.sized()};
}

void ChunkPacker::add(const LogRecord& record) {
  const std::size_t size = record.id.size() + record.before.size() + record.after.size();
  if (open_.size() + size > chunk_bytes || seq_of(record.position) != seq_of(last_)) cut();
  append_record(open_, record);
  last_ = record.position;
}

void ChunkPacker::cut() {
  if (open_.empty()) return;
  Chunk& chunk = packed_.emplace_back(Chunk{last_});
  if (open_.size() >= least_compressed_bytes) compress(open_, chunk.sealed);
  chunk.compressed = !chunk.sealed.empty() && chunk.sealed.size() < open_.size();
  if (!chunk.compressed) chunk.sealed = open_;
  seal(chunk.sealed, static_cast<std::int64_t>(last_));
  packed_bytes_ += chunk.sealed.capacity();
  open_.clear();
}

std::vector<Chunk> ChunkPacker::take() {
  packed_bytes_ = 0;
  return std::exchange(packed_, {});
}

void LogScan::seek(Position from) {
  if (from < first_ || from > last_) {
    first_ = last_ = {};
  } else if (from < wanted_) {
    offset_ = 0;
  }
  wanted_ = from;
}

void unpack_chunk(Position last, std::string_view sealed, std::int64_t codec, std::string& out) {
  const std::string_view stored = unseal(sealed, static_cast<std::int64_t>(last));
  if (codec == 0) {
    out = stored;
  } else {
    decompress(codec == zstd_codec ? stored : "", out);
  }
}

bool LogScan::load_chunk() {
  if (auto chunk = ahead_ ? ahead_->take(wanted_) : std::nullopt) {
    last_ = chunk->last;
    bytes_ = std::move(chunk->bytes);
  } else {
    ahead_.reset();
    auto row = db_.prepare("SELECT * FROM log WHERE last BETWEEN ?1 AND ?2 ORDER BY last LIMIT 1");
    if (!row.with(wanted_, position_of(seq_of(wanted_), UINT32_MAX)).step()) return false;
    unpack_chunk(row.as<Position>(0), row.bytes(1), row.columns() > 2 ? row.integer(2) : 0, bytes_);
    last_ = row.as<Position>(0);
  }
  first_ = position_of(seq_of(last_), static_cast<std::uint32_t>(ByteReader{bytes_}.varint()));
  offset_ = 0;
  streak_ = first_ == std::exchange(streak_next_, last_ + 1) ? streak_ + 1 : 0;
  if (may_read_ahead_ && !ahead_ && streak_ >= streak_before_reading_ahead) {
    ahead_ = std::make_unique<ReadAhead>(db_, last_);
    streak_ = 0;
  }
  return true;
}

bool LogScan::next(LogRecord& record) {
  if (wanted_ > last_ && !load_chunk()) return false;
  ByteReader reader{std::string_view{bytes_}.substr(offset_)};
  do {
    record = read_record(reader, seq_of(last_));
  } while (record.position < wanted_);
  offset_ = bytes_.size() - reader.rest().size();
  wanted_ = record.position + 1;
  return true;
}

LogRecord LogFetcher::fetch(Position position) {
  if (held_bytes_ > cache_bytes) {
    scans_.clear();
    held_bytes_ = 0;
  }
  LogScan& scan = scans_.try_emplace(static_cast<std::size_t>(seq_of(position)) % cache_slots, db_)
                      .first->second;
  const std::size_t held = scan.held_bytes();
  LogRecord record;
  scan.seek(position);
  if (!scan.next(record) || record.position != position)
    throw damaged_store("an index names a change that is missing");
  held_bytes_ += scan.held_bytes() - held;
  return record;
}

void insert_chunks(Database& db, const std::vector<Chunk>& chunks) {
  for (const Chunk& chunk : chunks) {
    db.run("INSERT INTO log VALUES (?1, ?2, ?3)", chunk.last, Blob{chunk.sealed},
           chunk.compressed ? std::optional{zstd_codec} : std::nullopt);
  }
}

void erase_chunk(Database& db, Position last) {
  db.run("DELETE FROM log WHERE last = ?1", last);
}

}  // namespace omnigraph::store
