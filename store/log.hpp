#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "omnigraph/commit.hpp"
#include "store/base/bytes.hpp"
#include "store/connection/sqlite.hpp"
#include "store/position.hpp"
#include "store/read_ahead.hpp"

namespace omnigraph::store {

/// One stored change. The op says which images it has; once its commit is reclaimed, `before`
/// is empty. The views last until the next call on the reader that gave them.
struct LogRecord {
  Position position{};
  TypeNumber type{};
  Op op{};
  std::string_view id;
  std::string_view before;
  std::string_view after;
};

/// A record's encoding, which leaves out its commit.
void append_record(std::string& out, const LogRecord& record);
[[nodiscard]] LogRecord read_record(ByteReader& reader, Seq seq);

/// A row of the log.
struct Chunk {
  Position last{};
  std::string sealed;
  bool compressed = false;
};

/// Packs records, given in position order, into chunks. It needs no store, so any thread may.
class ChunkPacker {
 public:
  void add(const LogRecord& record);
  /// Ends the open chunk. No chunk may span records that another one holds.
  void cut();
  /// Hands over the chunks that have ended.
  [[nodiscard]] std::vector<Chunk> take();
  [[nodiscard]] std::size_t packed_bytes() const { return packed_bytes_; }

 private:
  std::string open_;
  Position last_{};
  std::vector<Chunk> packed_;
  std::size_t packed_bytes_ = 0;
};

/// Reads the records of one commit in order. It holds one chunk, and no statement.
class LogScan {
 public:
  explicit LogScan(Database& db) : db_{db} {}

  /// Goes on from `from`, within its commit. That is cheap inside the chunk that it holds.
  void seek(Position from);
  [[nodiscard]] bool next(LogRecord& record);

  /// The first and last position of the chunk that the last record came from.
  [[nodiscard]] Position chunk_first() const { return first_; }
  [[nodiscard]] Position chunk_last() const { return last_; }
  [[nodiscard]] std::size_t held_bytes() const { return bytes_.capacity(); }
  /// Lets a long scan use a second thread, and two megabytes.
  void allow_reading_ahead() { may_read_ahead_ = true; }

 private:
  bool load_chunk();

  Database& db_;
  Position wanted_{};  ///< The lowest that `next` may give.
  Position first_{};
  Position last_{};
  std::string bytes_;
  std::size_t offset_ = 0;  ///< No record from `wanted_` on begins before it.
  bool may_read_ahead_ = false;
  std::size_t streak_ = 0;  ///< How many chunks in a row each followed the last.
  Position streak_next_{};
  std::unique_ptr<ReadAhead> ahead_;
};

/// Fetches single records. It keeps a chunk for each of some hundred commits, so that fetching
/// in id order seldom reads a chunk twice.
class LogFetcher {
 public:
  explicit LogFetcher(Database& db) : db_{db} {}

  [[nodiscard]] LogRecord fetch(Position position);

 private:
  Database& db_;
  std::unordered_map<std::size_t, LogScan> scans_;
  std::size_t held_bytes_ = 0;
};

void insert_chunks(Database& db, const std::vector<Chunk>& chunks);
/// Sets `out` to the records of a stored chunk. Throws if it is damaged.
void unpack_chunk(Position last, std::string_view sealed, std::int64_t codec, std::string& out);
void erase_chunk(Database& db, Position last);

}  // namespace omnigraph::store
