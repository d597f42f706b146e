#include "lib/format/markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_markdown_bytes = 1000;

bool is_inert_markdown(std::string_view text) {
  const auto inert = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 || c == ' ' || c == '.' || c == ',' || c == '-';
  };
  return std::ranges::all_of(text, inert) && text.front() != ' ' && text.back() != ' ' &&
         lowered(text).find("www.") == std::string::npos;
}

// The shortest run of backticks that `text` lacks, since renderers give up on a long one.
std::string fence_for(std::string_view text) {
  std::set<std::size_t> runs;
  for (std::size_t at = 0; (at = text.find('`', at)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_not_of('`', at), text.size());
    runs.insert(end - at);
    at = end;
  }
  std::string fence = "`";
  while (runs.contains(fence.size())) fence += '`';
  return fence;
}

}  // namespace

std::string markdown_text(std::string_view text) {
  return whole_markdown_text(excerpt(text, most_markdown_bytes)) +
         (text.size() > most_markdown_bytes ? fmt::format(" *({} bytes)*", text.size()) : "");
}

std::string whole_markdown_text(std::string_view text) {
  if (text.empty()) return "*empty*";
  std::string shown = printable(text);
  if (is_inert_markdown(shown)) return shown;
  const std::string fence = fence_for(shown);
  // A renderer takes one space off both ends of a span, unless it is all spaces.
  const bool padded =
      shown.find_first_not_of(' ') != std::string::npos &&
      (shown.front() == ' ' || shown.front() == '`' || shown.back() == ' ' || shown.back() == '`');
  return fmt::format("{0}{1}{2}{1}{0}", fence, padded ? " " : "", shown);
}

void write_markdown_row(Output& out, std::span<const std::string> cells) {
  for (const std::string& cell : cells) {
    out << "| ";
    for (const char c : cell) out << (c == '|' ? "\\" : "") << c;
    out << ' ';
  }
  out << "|\n";
}

void write_markdown_header(Output& out, std::span<const std::string> titles) {
  write_markdown_row(out, titles);
  for (std::size_t column = 0; column < titles.size(); ++column) out << "|---";
  out << "|\n";
}

void write_markdown_rest(Output& out, std::uint64_t count, std::string_view noun) {
  if (count > 0) out << "\nAnd " << counted(count, fmt::format("more {}", noun)) << ".\n";
}

std::string xml_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    constexpr std::string_view special = "&<>\"'";
    constexpr std::array<std::string_view, 5> entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    const std::size_t known = special.find(c);
    out += known == std::string_view::npos ? std::string_view{&c, 1} : entities.at(known);
    // XML has no way at all to hold these two.
    if (out.ends_with("\uFFFE") || out.ends_with("\uFFFF"))
      out.replace(out.size() - 3, 3, c == '\xBE' ? "\\ufffe" : "\\uffff");
  }
  return out;
}

}  // namespace omnigraph
