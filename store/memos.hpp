#pragma once

#include <optional>
#include <string>

#include "store/connection/sqlite.hpp"

namespace omnigraph::store {

[[nodiscard]] std::optional<std::string> find_memo(Database& db, std::string_view key);
void set_memo(Database& db, std::string_view key, std::string_view value);

}  // namespace omnigraph::store
