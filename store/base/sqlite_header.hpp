#pragma once

#include "omnigraph/file.hpp"

namespace omnigraph {

/// Whether `path` names a SQLite database, such as a store or a replica. It is safe while this
/// process has that database open.
[[nodiscard]] bool is_sqlite_database(const Path& path);

}  // namespace omnigraph
