#pragma once

#include <string>
#include <string_view>

#include "omnigraph/schema.hpp"

namespace omnigraph {

/// Appends a key that sorts entities as a commit's changes do.
void append_entity_key(std::string& out, const Type& type, std::string_view id);

[[nodiscard]] std::string entity_key(const Type& type, std::string_view id);

[[nodiscard]] TypeNumber type_in_key(std::string_view key);

[[nodiscard]] std::string_view id_in_key(std::string_view key);

}  // namespace omnigraph
