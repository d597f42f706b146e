#pragma once

#include <optional>
#include <string>

#include "omnigraph/change.hpp"

/// How stored values follow a type's retypings. Nothing is rewritten, so every read does this.
namespace omnigraph {

/// What a value that `slot` held at an earlier `age` of the type is now; absent if it would be
/// rounded. Null stays null.
[[nodiscard]] std::optional<std::string> converted_value(const Type& type, std::size_t age,
                                                         Slot slot, std::string_view value);

/// What becomes of a value that would be rounded.
enum class Rounding : std::uint8_t {
  refuse,
  leave,  ///< It stays the integer that it was, for an image that is only compared.
};

/// An image that entity `id` had at an earlier `age`, in the shape of `type`: converted, and
/// without dropped properties. It is `image` itself or views `scratch`.
[[nodiscard]] Image converted_image(const Type& type, std::size_t age, std::string_view id,
                                    Image image, std::string& scratch,
                                    Rounding rounding = Rounding::refuse);

/// The words for a value that `converted_value` refuses.
[[nodiscard]] std::string rounding_fault(const Type& type, std::string_view id, Slot slot,
                                         std::string_view value);

}  // namespace omnigraph
