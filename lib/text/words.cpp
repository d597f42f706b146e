#include "lib/text/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <numeric>

#include "lib/text/json_text.hpp"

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

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowered(std::string_view text) {
  std::string out{text};
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) out.append(&part == parts.data() ? "" : separator) += part;
  return out;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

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
  std::size_t end = most_bytes;
  if (text.size() <= end) return std::string{text};
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  return std::string{text.substr(0, end)} + "...";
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

std::string nearest(std::string_view typed, const std::vector<std::string>& candidates) {
  const auto comparable = [](std::string_view word) { return lowered(word.substr(0, 64)); };
  const std::string wanted = comparable(typed);
  std::string best;
  std::size_t fewest = std::numeric_limits<std::size_t>::max();
  for (const std::string& candidate : candidates) {
    const std::size_t edits = edit_distance(wanted, comparable(candidate));
    if (edits < fewest) {
      fewest = edits;
      best = candidate;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates) {
  if (candidates.empty()) return {};
  return fmt::format("; did you mean '{}'?", nearest(typed, candidates));
}

}  // namespace omnigraph
