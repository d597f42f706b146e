#include "store/read_ahead.hpp"

#include "store/base/compression.hpp"
#include "store/log.hpp"

namespace omnigraph::store {
namespace {

constexpr std::size_t chunks_at_once = 48;
// A chunk that one large change fills is left for its turn, which bounds the memory.
constexpr std::size_t most_bytes_ahead = std::size_t{32} << 10;

std::deque<ReadAhead::Unpacked> unpack_all(std::deque<ReadAhead::Unpacked> chunks) {
  std::string bytes;
  for (ReadAhead::Unpacked& chunk : chunks) {
    unpack_chunk(chunk.last, chunk.bytes, chunk.codec, bytes);
    chunk.bytes.swap(bytes);
  }
  return chunks;
}

}  // namespace

ReadAhead::ReadAhead(Database& db, Position after) : db_{db}, taken_{after}, requested_{after} {
  request();
}

void ReadAhead::request() {
  std::deque<Unpacked> chunks;
  auto rows = db_.prepare("SELECT * FROM log WHERE last > ?1 AND last <= ?2 ORDER BY last");
  for (rows.with(requested_, position_of(seq_of(requested_), UINT32_MAX));
       chunks.size() < chunks_at_once && rows.step();) {
    const std::int64_t codec = rows.columns() > 2 ? rows.integer(2) : 0;
    if (codec == 0 || decompressed_size(rows.bytes(1)) > most_bytes_ahead) break;
    requested_ = rows.as<Position>(0);
    chunks.push_back({requested_, std::string{rows.bytes(1)}, codec});
  }
  if (!chunks.empty()) coming_ = std::async(std::launch::async, unpack_all, std::move(chunks));
}

std::optional<ReadAhead::Unpacked> ReadAhead::take(Position wanted) {
  while (taken_ < wanted && wanted <= requested_) {
    if (ready_.empty()) {
      ready_ = coming_.get();
      request();
    }
    Unpacked chunk = std::move(ready_.front());
    ready_.pop_front();
    taken_ = chunk.last;
    if (taken_ >= wanted) return chunk;
  }
  return std::nullopt;
}

}  // namespace omnigraph::store
