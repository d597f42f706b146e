#pragma once

#include <span>
#include <string>
#include <vector>

#include "omnigraph/change.hpp"

/// How an edge's ends and `@unique` values are filed.
namespace omnigraph {

/// Sets `tuple` to the values in `slots`; false if one is null, which no index holds.
bool index_tuple(std::string& tuple, const Fields& fields, std::span<const Slot> slots);

/// The hash under which the store files a tuple of one index.
[[nodiscard]] std::int64_t lookup_hash(TypeNumber type, std::span<const Slot> slots,
                                       std::string_view tuple);

/// The distinct hashes under which the store files `image`.
[[nodiscard]] std::vector<std::int64_t> lookup_hashes(const Type& type, Image image);

}  // namespace omnigraph
