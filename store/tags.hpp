#pragma once

#include <optional>
#include <string>

#include "store/connection/sqlite.hpp"
#include "store/position.hpp"

namespace omnigraph::store {

struct TagRow {
  std::string name;
  Seq seq = Seq::none;
  std::int64_t created_at = 0;
  std::optional<std::string> actor;
};

void insert_tag(Database& db, const TagRow& tag);
void erase_tag(Database& db, std::string_view name);

}  // namespace omnigraph::store
