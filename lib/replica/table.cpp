#include "lib/replica/table.hpp"

#include <algorithm>

namespace omnigraph::replica {
namespace {

std::string sql_quoted(std::string_view text, char quote) {
  std::string quoted{quote};
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

const Column* Table::column_at(Slot slot) const {
  const auto found = std::ranges::find(columns, std::optional{slot}, &Column::slot);
  return found == columns.end() ? nullptr : &*found;
}

ValueType plain_type(const ValueType& type) {
  return {.scalar = type.scalar, .list = type.list, .dimensions = type.dimensions};
}

std::string sql_name(std::string_view name) {
  return sql_quoted(name, '"');
}

std::string sql_text(std::string_view text) {
  return sql_quoted(text, '\'');
}

}  // namespace omnigraph::replica
