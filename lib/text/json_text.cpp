#include "lib/text/json_text.hpp"

#include <endian.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace omnigraph {
namespace {

constexpr std::string_view escaped_bytes = "\"\\\b\f\n\r\t";
constexpr std::string_view escape_letters = "\"\\bfnrt";

// The lowest set bit is in the first byte that needs an escape.
std::uint64_t specials_in(std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto below = [](std::uint64_t bytes, std::uint64_t bound) {
    return (bytes - ones * bound) & ~bytes & (ones * 0x80);
  };
  return below(word, 0x20) | below(word ^ (ones * '"'), 1) | below(word ^ (ones * '\\'), 1);
}

}  // namespace

std::size_t first_json_special(std::string_view text) {
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + 8 <= text.size(); at += 8) {
    std::memcpy(&word, text.data() + at, 8);
    if (const std::uint64_t specials = specials_in(le64toh(word)); specials != 0)
      return at + static_cast<std::size_t>(std::countr_zero(specials)) / 8;
  }
  for (; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte < 0x20 || byte == '"' || byte == '\\') break;
  }
  return at;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (true) {
    const std::size_t plain = first_json_special(text);
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    const std::size_t known = escaped_bytes.find(text[plain]);
    if (known == std::string_view::npos) {
      out += fmt::format("\\u{:04x}", static_cast<int>(text[plain]));
    } else {
      out.append({'\\', escape_letters[known]});
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

std::string_view unquote(std::string_view json, std::string& scratch) {
  std::string_view rest = json.substr(1, json.size() - 2);
  std::size_t slash = rest.find('\\');
  if (slash == std::string_view::npos) return rest;
  for (scratch.clear(); slash != std::string_view::npos; slash = rest.find('\\')) {
    scratch += rest.substr(0, slash);
    rest.remove_prefix(slash + 1);
    if (rest.starts_with('u')) {
      const std::string_view digits = rest.substr(1, 4);
      unsigned code = 0;
      std::from_chars(digits.begin(), digits.end(), code, 16);
      scratch += static_cast<char>(code);
      rest = rest.substr(5);
    } else {
      scratch += escaped_bytes.at(escape_letters.find(rest.at(0)));
      rest.remove_prefix(1);
    }
  }
  return scratch += rest;
}

std::string unquote(std::string_view json) {
  std::string scratch;
  return std::string{unquote(json, scratch)};
}

bool is_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace omnigraph
