#pragma once

#include <string>
#include <string_view>

/// Users' text, made safe for a terminal, a message, a URL or a shell.
namespace omnigraph {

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

}  // namespace omnigraph
