#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "store/connection/sqlite.hpp"

namespace omnigraph::store {

[[nodiscard]] std::optional<std::string> find_memo(Database& db, std::string_view key);
/// The keys and values of those whose key begins with `prefix`, in key order.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> memos_with_prefix(
    Database& db, std::string_view prefix);
void set_memo(Database& db, std::string_view key, std::string_view value);

}  // namespace omnigraph::store
