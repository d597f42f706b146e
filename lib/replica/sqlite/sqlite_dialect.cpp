#include "lib/replica/sqlite/sqlite_dialect.hpp"

#include <fmt/format.h>

#include <charconv>

#include "lib/text/decimal.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::replica {
namespace {

std::string sqlite_column_type(const ValueType& type) {
  if (type.is_array()) return "TEXT";
  // No affinity, since INTEGER would turn the text of a large U64 into an inexact REAL.
  if (type.scalar == Scalar::u64) return "";
  if (type.is_integer() || type.scalar == Scalar::boolean) return "INTEGER";
  if (type.is_number()) return "REAL";
  return type.scalar == Scalar::blob ? "BLOB" : "TEXT";
}

}  // namespace

const Dialect sqlite_dialect{
    .product = "SQLite",
    // SQLite keeps every name that starts with "sqlite_" for itself.
    .table_name =
        [](std::string_view name) {
          return fmt::format("{}{}", lowered(name).starts_with("sqlite_") ? "_" : "", name);
        },
    .column_name = [](std::string_view name) { return std::string{name}; },
    .column_type = sqlite_column_type,
    .same_as = "IS",
    .table_options = "",
    .identify_rows = "",
    .time_as_text = "{}",
    .max_name_bytes = SIZE_MAX,
    .max_columns = 2000,
    .declared_order = false,
    .key_added_later = false,
    .marks_own_names = false};

SqliteValue sqlite_value(std::string_view json, const ValueType& type, std::string& scratch) {
  if (json.empty()) return {};
  if (type.is_array() || type.scalar == Scalar::json) return json;
  if (type.scalar == Scalar::blob) return store::Blob{scratch = blob_bytes(json)};
  if (type.scalar == Scalar::boolean) return std::int64_t{json == "true" ? 1 : 0};
  if (!type.is_number()) return unquote(json, scratch);
  if (!type.is_integer()) return double_of(json);
  std::int64_t integer = 0;
  // A U64 beyond SQLite's integers stays text.
  if (std::from_chars(json.begin(), json.end(), integer).ec != std::errc{}) return json;
  return integer;
}

}  // namespace omnigraph::replica
