#include "lib/text/escapes.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cstdint>
#include <optional>

#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

struct Control {
  std::size_t bytes = 0;
  unsigned code = 0;
};

// C0, DEL and C1, and the characters that break a line or turn its direction.
Control control_at(std::string_view text) {
  const auto byte = [&](std::size_t at) {
    return at < text.size() ? unsigned{static_cast<unsigned char>(text[at])} : 0;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return {1, byte(0)};
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) < 0xA0) return {2, byte(1)};
  if (byte(0) != 0xE2 || text.size() < 3) return {};
  const unsigned code = 0x2000 | ((byte(1) & 0x3F) << 6) | (byte(2) & 0x3F);
  if ((code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069)) return {3, code};
  return {};
}

}  // namespace

std::string_view printable(std::string_view text, std::string& scratch) {
  std::size_t copied = 0;
  std::optional<bool> valid;
  scratch.clear();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] >= ' ' && text[at] <= '~') continue;
    if (!valid) valid = is_utf8(text);
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool stray = !*valid && byte >= 0x80;
    const auto [bytes, code] = stray ? Control{1, byte} : control_at(text.substr(at));
    if (bytes == 0) continue;
    scratch += text.substr(copied, at - copied);
    if (const std::size_t named = std::string_view{"\n\r\t"}.find(text[at]);
        named != std::string_view::npos) {
      scratch += {'\\', "nrt"[named]};
    } else {
      scratch += stray ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    }
    copied = at + bytes;
    at = copied - 1;
  }
  if (copied == 0) return text;
  return scratch += text.substr(copied);
}

std::string printable(std::string_view text) {
  std::string scratch;
  return std::string{printable(text, scratch)};
}

std::string excerpt(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string{text};
  return std::string{first_bytes(text, most_bytes)} + "...";
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    std::uint8_t byte = 0;
    const bool escape = text[at] == '%' && digits.size() == 2 &&
                        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    out += escape ? static_cast<char>(byte) : text[at];
    if (escape) at += 2;
  }
  return out;
}

std::string percent_encoded(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                       std::string_view{"-._~"}.find(c) != std::string_view::npos;
    out += plain ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return out;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./:=@+,";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) {
    return std::string{text};
  }
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string{"'\\''"} : std::string{c};
  return word + "'";
}

}  // namespace omnigraph
