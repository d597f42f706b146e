#include "store/log.hpp"

#include <limits>

namespace omnigraph::store {
namespace {

// Four such chunks, with their checksums and cell headers, fill a 16 KiB page.
constexpr std::size_t chunk_bytes = 4060;
constexpr std::size_t record_overhead = 14;
constexpr std::size_t cache_bytes = std::size_t{8} << 20;
constexpr std::size_t cache_slots = 512;

constexpr std::string_view select_chunks =
    "SELECT last, changes FROM log WHERE last BETWEEN ?1 AND ?2 ORDER BY last";

Position end_of(Seq seq) {
  return position_of(seq, std::numeric_limits<std::uint32_t>::max());
}

Error missing_change() {
  return damaged_store("an index names a change that is missing");
}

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

LogWriter::LogWriter(Database& db) : insert_{db.prepare("INSERT INTO log VALUES (?1, ?2)")} {}

void LogWriter::add(const LogRecord& record) {
  const std::size_t size =
      record.id.size() + record.before.size() + record.after.size() + record_overhead;
  if (chunk_.size() + size > chunk_bytes || seq_of(record.position) != seq_of(last_)) flush();
  append_record(chunk_, record);
  last_ = record.position;
}

void LogWriter::flush() {
  if (chunk_.empty()) return;
  seal(chunk_, static_cast<std::int64_t>(last_));
  insert_.with(last_, Blob{chunk_}).step();
  chunk_.clear();
}

LogScan::LogScan(Database& db) : select_{db.prepare(select_chunks)} {}

void LogScan::seek(Position from) {
  select_.with(from, end_of(seq_of(from)));
  from_ = from;
  chunk_ = ByteReader{};
}

bool LogScan::next(LogRecord& record) {
  do {
    if (chunk_.empty()) {
      if (!select_.step()) return false;
      chunk_ = ByteReader{unseal(select_.bytes(1), select_.integer(0))};
    }
    record = read_record(chunk_, seq_of(from_));
  } while (record.position < from_);
  return true;
}

LogFetcher::LogFetcher(Database& db) : select_{db.prepare(select_chunks)} {}

LogFetcher::Chunk& LogFetcher::chunk_with(Position position) {
  if (cached_bytes_ > cache_bytes) {
    chunks_.clear();
    cached_bytes_ = 0;
  }
  const Seq seq = seq_of(position);
  const auto [found, added] = chunks_.try_emplace(static_cast<std::size_t>(seq) % cache_slots);
  Chunk& chunk = found->second;
  if (position >= chunk.first && position <= chunk.last) return chunk;

  if (!select_.with(position, end_of(seq)).step()) throw missing_change();
  cached_bytes_ += added ? sizeof(Chunk) : 0;
  cached_bytes_ -= added ? 0 : chunk.bytes.capacity();
  chunk.bytes = unseal(select_.bytes(1), select_.integer(0));
  cached_bytes_ += chunk.bytes.capacity();
  chunk.first = position_of(seq, static_cast<std::uint32_t>(ByteReader{chunk.bytes}.varint()));
  chunk.last = chunk.fetched = select_.as<Position>(0);
  select_.with();
  return chunk;
}

LogRecord LogFetcher::fetch(Position position) {
  Chunk& chunk = chunk_with(position);
  ByteReader reader{chunk.bytes};
  if (position > chunk.fetched) reader.take(chunk.offset);
  while (!reader.empty()) {
    const LogRecord record = read_record(reader, seq_of(position));
    if (record.position != position) continue;
    chunk.fetched = position;
    chunk.offset = chunk.bytes.size() - reader.rest().size();
    return record;
  }
  throw missing_change();
}

void erase_log_of(Database& db, Seq seq) {
  db.run("DELETE FROM log WHERE last BETWEEN ?1 AND ?2", position_of(seq, 0), end_of(seq));
}

}  // namespace omnigraph::store
