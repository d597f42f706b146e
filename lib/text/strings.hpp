#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Small operations on the words that users type and read.
namespace omnigraph {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[nodiscard]] inline std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

[[nodiscard]] inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Whether a byte of UTF-8 is not the first of its character.
[[nodiscard]] inline bool is_continuation(char byte) {
  return (byte & 0xC0) == 0x80;
}

/// The longest start of `text` that has at most `most` bytes and splits no character.
[[nodiscard]] std::string_view first_bytes(std::string_view text, std::size_t most);

[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Takes what stands before the first `end` off `text`, and that too.
std::string_view take_until(std::string_view& text, char end);
/// Changes ASCII letters only.
[[nodiscard]] std::string lowered(std::string_view text);
[[nodiscard]] std::string joined(std::span<const std::string> parts, std::string_view separator);

/// As in "1 commit" and "2 commits".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// The value of `text` if it is nothing but decimal digits, and fits.
[[nodiscard]] std::optional<std::uint64_t> parse_count(std::string_view text);

}  // namespace omnigraph
