#include "store/base/sqlite_header.hpp"

#include <sqlite3.h>

#include <array>

#include "store/connection/sqlite.hpp"

namespace omnigraph {

bool is_sqlite_database(const Path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  // Through SQLite, since closing a descriptor of our own would drop its POSIX locks on the file.
  const store::Database db{path, store::Database::Access::read_only, "'" + path.string() + "'", {}};
  sqlite3_file* file = nullptr;
  db.check(sqlite3_file_control(db.handle(), "main", SQLITE_FCNTL_FILE_POINTER,
                                static_cast<void*>(&file)));
  std::array<char, 16> magic{};
  return file->pMethods->xRead(file, magic.data(), magic.size(), 0) == SQLITE_OK &&
         std::string_view{magic.data(), magic.size() - 1} == "SQLite format 3";
}

}  // namespace omnigraph
