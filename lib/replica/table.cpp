#include "lib/replica/table.hpp"

#include <fmt/format.h>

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

std::string Table::for_columns(std::string_view pattern) const {
  std::string list;
  for (const Column& column : columns) {
    if (column.slot)
      list += ", " + fmt::format(fmt::runtime(pattern), sql_name(column.name), *column.slot);
  }
  return list;
}

ValueType plain_type(const ValueType& type) {
  return {.scalar = type.scalar, .list = type.list, .dimensions = type.dimensions};
}

Slot latest_slot(const Type& type, Slot slot) {
  for (const Retyping& retyping : type.retypings) {
    if (retyping.slot == slot) slot = retyping.successor;
  }
  return slot;
}

std::string declared_column(std::string_view name, std::string_view column_type,
                            std::string_view rules) {
  return fmt::format("{}{}{}{}", sql_name(name), column_type.empty() ? "" : " ", column_type,
                     rules);
}

std::string sql_name(std::string_view name) {
  return sql_quoted(name, '"');
}

std::string sql_text(std::string_view text) {
  return sql_quoted(text, '\'');
}

}  // namespace omnigraph::replica
