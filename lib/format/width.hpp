#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

/// How much room text takes on a terminal. All text here is `printable` already.
namespace omnigraph {

inline constexpr std::size_t any_width = SIZE_MAX;
inline constexpr std::string_view ellipsis = "…";

struct Character {
  std::int32_t code = 0;
  std::size_t bytes = 1;
};

/// The character that a text begins with. A stray byte counts as U+FFFD.
[[nodiscard]] Character first_character(std::string_view text);

/// In columns. Colour codes take none.
[[nodiscard]] std::size_t display_width(std::string_view text);

/// The longest start, or end, of `text` that fits in `columns`.
[[nodiscard]] std::string_view first_columns(std::string_view text, std::size_t columns);
[[nodiscard]] std::string_view last_columns(std::string_view text, std::size_t columns);

/// `text` if it fits in `columns`, and else its start and an ellipsis.
[[nodiscard]] std::string fitted(std::string_view text, std::size_t columns);

/// The blanks that fill `columns` beside `text`.
[[nodiscard]] std::string padding(std::string_view text, std::size_t columns);

/// `1,234,567`
[[nodiscard]] std::string grouped(std::uint64_t number);
/// `1 row`, `1,234 rows`
[[nodiscard]] std::string grouped(std::uint64_t number, std::string_view noun);

}  // namespace omnigraph
