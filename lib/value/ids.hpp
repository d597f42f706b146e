#pragma once

#include <string>
#include <string_view>

#include "omnigraph/change.hpp"

namespace omnigraph {

inline constexpr std::size_t max_id_bytes = 4096;

/// Sets `id` to the id that a keyed type gives to `fields`.
void derive_id(std::string& id, const Type& type, const Fields& fields);

/// The id that a user means by `typed`. A composite one is read as JSON, so its spaces and escapes
/// do not matter, and a number stands for its digits. Any other text is taken as it is.
[[nodiscard]] std::string canonical_id(const Type& type, std::string_view typed);

/// Throws unless `id` may be an entity's id.
void check_id(const Type& type, std::string_view id);

}  // namespace omnigraph
