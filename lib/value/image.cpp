#include "lib/value/image.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/text/json_text.hpp"
#include "lib/text/time.hpp"
#include "lib/text/words.hpp"
#include "lib/value/number.hpp"
#include "lib/value/value.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

// Canonical JSON has no raw control characters.
constexpr char separator = '\x1F';
constexpr std::size_t key_prefix_bytes = 3;
constexpr std::uint32_t edge_bit = 1U << 23;

std::string_view key_text(std::string_view value, const Property* property, std::string& scratch) {
  const Scalar scalar = property == nullptr ? Scalar::string : property->type.scalar;
  if (scalar == Scalar::f32 || scalar == Scalar::f64) return scratch = float_as_id(value);
  const std::string_view text = bare_value(value, scratch);
  if (scalar != Scalar::date && scalar != Scalar::datetime) return text;
  const std::int64_t millis = parse_instant(text).value_or(0);
  return scratch = std::to_string(scalar == Scalar::date ? day_of(millis) : millis);
}

}  // namespace

void Fields::split(Image image) {
  values_.clear();
  for (std::size_t end = 0; (end = image.find(separator)) != Image::npos;
       image.remove_prefix(end + 1)) {
    values_.emplace_back(image.data(), end);
  }
  values_.push_back(image);
}

void Fields::set(Slot slot, std::string_view value) {
  if (slot >= values_.size()) values_.resize(slot + 1);
  values_[slot] = value;
}

void Fields::pack(std::string& out) const {
  std::size_t count = values_.size();
  while (count > 0 && values_[count - 1].empty()) --count;
  for (Slot slot = 0; slot < count; ++slot) {
    if (slot > 0) out += separator;
    out += values_[slot];
  }
}

std::string Fields::packed() const {
  std::string image;
  pack(image);
  return image;
}

Image live_image(const Type& type, Image image, std::string& scratch) {
  if (type.dropped_slots.empty()) return image;
  Fields fields{image};
  for (const Slot slot : type.dropped_slots) fields.set(slot, {});
  return scratch = fields.packed();
}

void derive_id(std::string& id, const Type& type, const Fields& fields) {
  std::string scratch;
  if (type.key.size() == 1) {
    id = key_text(fields[type.key[0]], type.property_at(type.key[0]), scratch);
    return;
  }
  id.clear();
  for (const Slot slot : type.key) {
    id += id.empty() ? '[' : ',';
    append_json_string(id, key_text(fields[slot], type.property_at(slot), scratch));
  }
  id += ']';
}

void check_id(const Type& type, std::string_view id) {
  if (id.empty()) throw BadInput{fmt::format("{}: an id cannot be empty", type.name)};
  if (id.size() > max_id_bytes) {
    throw over_limit("id_bytes", max_id_bytes, id.size(),
                     fmt::format("shorten the id of {} '{}'", type.name, excerpt(id)));
  }
}

void check_required(const Type& type, const Fields& fields) {
  for (const Property& property : type.properties) {
    if (!property.type.nullable && fields[property.slot].empty()) {
      throw wrong_value(type.name, property, "no value");
    }
  }
}

bool index_tuple(std::string& tuple, const Fields& fields, std::span<const Slot> slots) {
  tuple.clear();
  for (const Slot slot : slots) {
    if (fields[slot].empty()) return false;
    if (!tuple.empty()) tuple += separator;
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
