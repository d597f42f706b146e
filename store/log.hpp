#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "store/base/bytes.hpp"
#include "store/ids.hpp"
#include "store/records.hpp"
#include "store/sqlite.hpp"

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

/// Packs records, given in position order, into chunks.
class LogWriter {
 public:
  explicit LogWriter(Database& db);
  void add(const LogRecord& record);
  /// Stores what is still buffered.
  void flush();

 private:
  Statement insert_;
  std::string chunk_;
  Position last_{};
};

/// Reads the records of one commit in order.
class LogScan {
 public:
  explicit LogScan(Database& db);
  /// Starts over at `from`, and stays within its commit.
  void seek(Position from);
  [[nodiscard]] bool next(LogRecord& record);

 private:
  Statement select_;
  Position from_{};
  ByteReader chunk_;
};

/// Fetches single records. It keeps a chunk for each of some hundred commits, so that fetching
/// in id order seldom reads a chunk twice.
class LogFetcher {
 public:
  explicit LogFetcher(Database& db);
  [[nodiscard]] LogRecord fetch(Position position);

 private:
  struct Chunk {
    std::string bytes;
    Position first{};
    Position last{};
    Position fetched{};
    std::size_t offset = 0;  ///< Of the record after `fetched`.
  };

  Chunk& chunk_with(Position position);

  Statement select_;
  std::unordered_map<std::size_t, Chunk> chunks_;
  std::size_t cached_bytes_ = 0;
};

void erase_log_of(Database& db, Seq seq);

}  // namespace omnigraph::store
