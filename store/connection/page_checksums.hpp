#pragma once

#include <cstdint>

#include "store/connection/sqlite.hpp"

/// SQLite checks the shape of a page at most, so a flipped bit can pass for data. This gives each
/// page a checksum on its way into the main file, and checks and blanks it on its way out. So the
/// cache and the WAL hold zeros there, and zeros mean "none": a page that another SQLite program
/// copies or checkpoints is unchecked, and never taken for damage.
///
/// A page that another program edits keeps its old checksum. That is harmless in the pages that all
/// programs share, so a mismatch there is only counted, and file_checks.hpp looks into it.
namespace omnigraph::store {

/// The room at the end of each page that its checksum takes.
inline constexpr int page_checksum_bytes = 8;

/// The name of a VFS that checks the pages of a file whose header reserves that room.
[[nodiscard]] const char* checksum_vfs();

/// Which reads fail if their page does not match. The first page's never does.
enum class Refusing : std::uint8_t {
  none,
  all,
  all_but_free_list,  ///< For a write, which alone reads the list of free pages.
};

/// What that VFS does for one connection.
struct PageChecks {
  bool reserved = false;  ///< The file has the room. Set it for an empty file that will.
  Refusing refusing = Refusing::none;
  bool first_page_differs = false;  ///< In the main file, as last seen.
  std::uint64_t mismatches = 0;     ///< How many reads were let through although they mismatched.
  std::uint64_t unchecked = 0;      ///< How many reads were of a page that has no checksum.
};

/// `db` must have been opened with that VFS.
[[nodiscard]] PageChecks& page_checks(Database& db);

}  // namespace omnigraph::store
