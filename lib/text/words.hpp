#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

/// `text` with control characters and stray bytes escaped, so that it can neither forge a line nor
/// drive a terminal. The result views `text` or `scratch`.
[[nodiscard]] std::string_view printable(std::string_view text, std::string& scratch);
[[nodiscard]] std::string printable(std::string_view text);

/// The start of `text`, short enough for a message.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t most_bytes = 80);

/// `text` with each `%XX` replaced by its byte.
[[nodiscard]] std::string percent_decoded(std::string_view text);
/// `text` with all but letters, digits and `-._~` as `%XX`.
[[nodiscard]] std::string percent_encoded(std::string_view text);

/// `text` as one word for a POSIX shell.
[[nodiscard]] std::string shell_word(std::string_view text);

/// The candidate that is the fewest edits away from `typed`; empty if there are none.
[[nodiscard]] std::string nearest(std::string_view typed,
                                  const std::vector<std::string>& candidates);
/// "; did you mean 'X'?" for the nearest candidate; empty if there are none.
[[nodiscard]] std::string did_you_mean(std::string_view typed,
                                       const std::vector<std::string>& candidates);

}  // namespace omnigraph
