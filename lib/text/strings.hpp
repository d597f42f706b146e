#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Small operations on the words that users type and read.
namespace omnigraph {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Changes ASCII letters only.
[[nodiscard]] std::string lowered(std::string_view text);
[[nodiscard]] std::string joined(std::span<const std::string> parts, std::string_view separator);

/// As in "1 commit" and "2 commits".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// The value of `text` if it is nothing but decimal digits, and fits.
[[nodiscard]] std::optional<std::uint64_t> parse_count(std::string_view text);

}  // namespace omnigraph
