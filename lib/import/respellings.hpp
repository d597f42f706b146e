#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Text that says the same, and was only saved differently.
namespace omnigraph::importing {

struct Respelling {
  std::string_view cause;  ///< As in "differ only in their line ends". A string literal.
  bool loses = false;      ///< The new text has lost digits or leading zeros.
};

enum class Case : std::uint8_t { matters, is_spelling };

/// How `written` respells `stored`, which it differs from; absent if it says something else.
[[nodiscard]] std::optional<Respelling> respelling_of(std::string_view stored,
                                                      std::string_view written, Case letters);

/// Equal for a text and each of its respellings, and for few others.
[[nodiscard]] std::string unspelled(std::string_view text);

}  // namespace omnigraph::importing
