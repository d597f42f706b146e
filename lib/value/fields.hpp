#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/types.hpp"

namespace omnigraph {

/// An entity's values in slot order, each as canonical JSON, between separator bytes.
/// Null is empty and nulls at the end are left out, so equal entities have equal images.
using Image = std::string_view;

/// Canonical JSON has no raw control characters, so this one is free.
inline constexpr char field_separator = '\x1F';

/// An entity that exists, or its absence.
using MaybeImage = std::optional<Image>;

/// What turns one state of an entity into a different one.
[[nodiscard]] inline Op op_between(MaybeImage before, MaybeImage after) {
  if (!before) return Op::insert;
  return after ? Op::update : Op::remove;
}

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

/// Throws BadInput if a property that is not nullable has no value.
void check_required(const Type& type, const Fields& fields);

}  // namespace omnigraph
