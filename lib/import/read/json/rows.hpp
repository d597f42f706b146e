#pragma once

#include <memory>
#include <string>

#include "lib/import/read/json/places.hpp"

namespace omnigraph::importing {

[[nodiscard]] std::unique_ptr<RowSource> json_rows(const TableText& text, JsonKind kind,
                                                   const Layout& layout);

/// The objects at `place`. If they are members, their names are the column and the key `key`.
[[nodiscard]] std::unique_ptr<RowSource> object_rows(const TableText& text, JsonPlace place,
                                                     const std::string& key, const Layout& layout);

}  // namespace omnigraph::importing
