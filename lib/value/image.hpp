#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/types.hpp"

namespace omnigraph {

/// An entity's values in slot order, each as canonical JSON, between separator bytes.
/// Null is empty and nulls at the end are left out, so equal entities have equal images.
using Image = std::string_view;

/// An entity that exists, or its absence.
using MaybeImage = std::optional<Image>;

/// What turns one state of an entity into a different one.
[[nodiscard]] inline Op op_between(MaybeImage before, MaybeImage after) {
  if (!before) return Op::insert;
  return after ? Op::update : Op::remove;
}

inline constexpr std::size_t max_id_bytes = 4096;

/// The values of an image, by slot. They view the image's bytes.
class Fields {
 public:
  Fields() = default;
  explicit Fields(Image image) { split(image); }

  void split(Image image);

  /// Canonical JSON, or empty for null.
  [[nodiscard]] std::string_view operator[](Slot slot) const {
    return slot < values_.size() ? values_[slot] : std::string_view{};
  }
  /// Canonical JSON, with null spelled out.
  [[nodiscard]] std::string_view json(Slot slot) const {
    const std::string_view value = (*this)[slot];
    return value.empty() ? "null" : value;
  }
  void set(Slot slot, std::string_view value);
  void clear() { values_.clear(); }

  /// Appends the image of these values.
  void pack(std::string& out) const;
  [[nodiscard]] std::string packed() const;

 private:
  std::vector<std::string_view> values_;
};

/// `image` without the values of dropped properties: itself, or a view into `scratch`.
[[nodiscard]] Image live_image(const Type& type, Image image, std::string& scratch);

/// Sets `id` to the id that a keyed type gives to `fields`.
void derive_id(std::string& id, const Type& type, const Fields& fields);
/// Throws unless `id` may be an entity's id.
void check_id(const Type& type, std::string_view id);
/// Throws BadInput if a property that is not nullable has no value.
void check_required(const Type& type, const Fields& fields);

/// Sets `tuple` to the values in `slots`; false if one is null, which no index holds.
bool index_tuple(std::string& tuple, const Fields& fields, std::span<const Slot> slots);
/// The hash under which the store files a tuple of one index.
[[nodiscard]] std::int64_t lookup_hash(TypeNumber type, std::span<const Slot> slots,
                                       std::string_view tuple);
/// The distinct hashes under which the store files `image`.
[[nodiscard]] std::vector<std::int64_t> lookup_hashes(const Type& type, Image image);

/// Appends a key that sorts entities as a commit's changes do.
void append_entity_key(std::string& out, const Type& type, std::string_view id);
[[nodiscard]] std::string entity_key(const Type& type, std::string_view id);
[[nodiscard]] TypeNumber type_in_key(std::string_view key);
[[nodiscard]] std::string_view id_in_key(std::string_view key);

}  // namespace omnigraph
