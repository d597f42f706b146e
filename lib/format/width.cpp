#include "lib/format/width.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

std::size_t columns_of(Character character) {
  return character.code < 0x80 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(character.code));
}

}  // namespace

Character first_character(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return {text.front(), 1};
  std::int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()),
                                      static_cast<utf8proc_ssize_t>(text.size()), &code);
  return bytes > 0 ? Character{code, static_cast<std::size_t>(bytes)} : Character{0xFFFD, 1};
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    if (text.front() == '\x1B') {
      text.remove_prefix(std::min(text.find('m'), text.size() - 1) + 1);
      continue;
    }
    const Character character = first_character(text);
    width += columns_of(character);
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string_view first_columns(std::string_view text, std::size_t columns) {
  std::size_t end = 0;
  for (std::size_t width = 0; end < text.size();) {
    const Character character = first_character(text.substr(end));
    width += columns_of(character);
    if (width > columns) break;
    end += character.bytes;
  }
  return text.substr(0, end);
}

std::string_view last_columns(std::string_view text, std::size_t columns) {
  std::size_t begin = text.size();
  for (std::size_t width = 0, at = begin; at-- > 0;) {
    if (is_continuation(text[at])) continue;
    const std::size_t own = columns_of(first_character(text.substr(at)));
    width += own;
    if (width > columns) break;
    // An accent stays with its letter.
    if (own > 0 || at == 0) begin = at;
  }
  return text.substr(begin);
}

std::string fitted(std::string_view text, std::size_t columns) {
  if (first_columns(text, columns).size() == text.size()) return std::string{text};
  return std::string{first_columns(text, std::max<std::size_t>(columns, 1) - 1)}.append(ellipsis);
}

std::string padding(std::string_view text, std::size_t columns) {
  std::string blanks(columns - std::min(columns, display_width(text)), ' ');
  return blanks;
}

std::string grouped(std::uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string grouped(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

}  // namespace omnigraph
