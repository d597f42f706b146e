#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "lib/replica/replica.hpp"
#include "store/connection/sqlite.hpp"

/// How a graph's names, types and values look in SQLite: in a replica, and to `omnigraph sql`.
namespace omnigraph::replica {

extern const Dialect sqlite_dialect;

/// Null, INTEGER, REAL, TEXT or BLOB.
using SqliteValue =
    std::variant<std::monostate, std::int64_t, double, std::string_view, store::Blob>;

/// What SQLite holds for a stored value. The result may view `json` or `scratch`.
[[nodiscard]] SqliteValue sqlite_value(std::string_view json, const ValueType& type,
                                       std::string& scratch);

}  // namespace omnigraph::replica
