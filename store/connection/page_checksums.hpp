#pragma once

#include <cstdint>

#include "store/connection/sqlite.hpp"

/// SQLite checks the shape of a page at most, so a flipped bit can pass for data. This gives each
/// page a checksum on its way into the main file, and checks and blanks it on its way out. So the
/// cache and the WAL hold zeros there, and zeros mean "none": a page that another SQLite program
/// copies or checkpoints is unchecked, and never taken for damage.
namespace omnigraph::store {

/// The room at the end of each page that its checksum takes.
inline constexpr int page_checksum_bytes = 8;

/// The name of a VFS that checks the pages of a file whose header reserves that room.
[[nodiscard]] const char* checksum_vfs();

/// What that VFS does for one connection.
struct PageChecks {
  bool reserved = false;  ///< The file has the room. Set it for an empty file that will.
  bool enforced = true;   ///< A mismatch fails the read.
  std::uint64_t mismatches = 0;
  std::uint64_t unchecked = 0;  ///< How many reads were of a page that has no checksum.
};

/// `db` must have been opened with that VFS.
[[nodiscard]] PageChecks& page_checks(Database& db);

/// While it lives, a page that does not match is read all the same, and counted.
class MismatchCount {
 public:
  explicit MismatchCount(Database& db);
  MismatchCount(const MismatchCount&) = delete;
  MismatchCount& operator=(const MismatchCount&) = delete;
  ~MismatchCount();

  [[nodiscard]] std::uint64_t mismatches() const { return checks_.mismatches; }

 private:
  Database& db_;
  PageChecks& checks_;
};

}  // namespace omnigraph::store
