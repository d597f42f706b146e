#pragma once

#include "store/connection/sqlite.hpp"

namespace omnigraph {

using store::is_sqlite_database;

}  // namespace omnigraph
