#include "lib/value/entity_key.hpp"

#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t key_prefix_bytes = 3;

constexpr std::uint32_t edge_bit = 1U << 23;

}  // namespace

void append_entity_key(std::string& out, const Type& type, std::string_view id) {
  append_fixed(out,
               static_cast<std::uint32_t>(type.number) | (type.kind == Kind::edge ? edge_bit : 0),
               key_prefix_bytes);
  out += id;
}

std::string entity_key(const Type& type, std::string_view id) {
  std::string key;
  append_entity_key(key, type, id);
  return key;
}

TypeNumber type_in_key(std::string_view key) {
  return static_cast<TypeNumber>(ByteReader{key}.fixed(key_prefix_bytes) & (edge_bit - 1));
}

std::string_view id_in_key(std::string_view key) {
  return key.substr(key_prefix_bytes);
}

}  // namespace omnigraph
