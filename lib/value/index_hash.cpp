#include "lib/value/index_hash.hpp"

#include <algorithm>

#include "store/base/bytes.hpp"

namespace omnigraph {

bool index_tuple(std::string& tuple, const Fields& fields, std::span<const Slot> slots) {
  tuple.clear();
  for (const Slot slot : slots) {
    if (fields[slot].empty()) return false;
    if (!tuple.empty()) tuple += field_separator;
    tuple += fields[slot];
  }
  return true;
}

std::int64_t lookup_hash(TypeNumber type, std::span<const Slot> slots, std::string_view tuple) {
  auto seed = static_cast<std::uint64_t>(type);
  for (const Slot slot : slots) seed = seed * 65'599 + slot + 1;
  // SQLite stores 47 bits in six bytes.
  return static_cast<std::int64_t>(hash64(tuple, seed) >> 17);
}

std::vector<std::int64_t> lookup_hashes(const Type& type, Image image) {
  std::vector<std::int64_t> hashes;
  if (type.indexes.empty()) return hashes;
  const Fields fields{image};
  std::string tuple;
  for (const std::vector<Slot>& slots : type.indexes) {
    if (!index_tuple(tuple, fields, slots)) continue;
    const std::int64_t hash = lookup_hash(type.number, slots, tuple);
    if (std::ranges::find(hashes, hash) == hashes.end()) hashes.push_back(hash);
  }
  return hashes;
}

}  // namespace omnigraph
