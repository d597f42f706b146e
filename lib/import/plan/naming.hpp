#pragma once

#include <string>
#include <string_view>

#include "lib/import/read/column_names.hpp"

/// The names of types, from what files are called.
namespace omnigraph::importing {

[[nodiscard]] bool is_type_name(std::string_view name);

/// Whether its last word is one such as `id`, `code` or `sku`.
[[nodiscard]] bool is_named_like_id(std::string_view name);

/// The file's name without its extensions.
[[nodiscard]] std::string stem_of(std::string_view path);
/// `AirRoutes` for `air_routes`, and `Rows` if it has no letter or digit that a type can have.
[[nodiscard]] std::string type_name_for(std::string_view stem);

}  // namespace omnigraph::importing
