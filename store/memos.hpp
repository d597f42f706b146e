#pragma once

#include <string_view>

#include "store/connection/sqlite.hpp"

namespace omnigraph::store {

void set_memo(Database& db, std::string_view key, std::string_view value);

}  // namespace omnigraph::store
