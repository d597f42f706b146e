#include "lib/schema/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "lib/io/input.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
bool is_word_char(char c) {
  return is_digit(c) || is_upper(c) || (c >= 'a' && c <= 'z') || c == '_';
}

template <class Test>
std::string_view prefix_where(std::string_view text, Test test) {
  return {text.begin(), std::ranges::find_if_not(text, test)};
}

}  // namespace

Scanner::Scanner(std::string_view source, std::string_view file) : source_{source}, file_{file} {
  if (source.size() > max_source_bytes)
    throw over_limit("source_bytes", max_source_bytes, source.size());
  source_ = without_mark(source_);
  for (std::size_t start = 0; start < source_.size();) {
    const std::string_view line = source_.substr(start, source_.find('\n', start) - start);
    if (!is_utf8(line) || line.find('\0') != std::string_view::npos) {
      throw error_at(start, "this line is not UTF-8 text; save the file as UTF-8");
    }
    start += line.size() + 1;
  }
}

std::size_t Scanner::offset() {
  while (true) {
    at_ = std::min(source_.find_first_not_of(" \t\r\n", at_), source_.size());
    const std::string_view rest = source_.substr(at_);
    if (rest.starts_with("//")) {
      at_ += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) throw error_at(at_, "this comment is never closed");
      at_ += end + 2;
    } else {
      return at_;
    }
  }
}

bool Scanner::at_end() {
  return offset() == source_.size();
}

bool Scanner::peek(std::string_view symbol) {
  return source_.substr(offset()).starts_with(symbol);
}

bool Scanner::accept(std::string_view symbol) {
  if (!peek(symbol)) return false;
  taken_ = at_ += symbol.size();
  return true;
}

void Scanner::expect(std::string_view symbol) {
  if (!accept(symbol)) throw expected(fmt::format("'{}'", symbol));
}

bool Scanner::accept_keyword(std::string_view keyword) {
  return peek_word() == keyword && accept(keyword);
}

std::string_view Scanner::peek_word() {
  return prefix_where(source_.substr(offset()), is_word_char);
}

std::string Scanner::take(std::size_t size) {
  taken_ = at_ += size;
  return std::string{source_.substr(at_ - size, size)};
}

std::string Scanner::type_name() {
  const std::string_view text = peek_word();
  if (text.empty() || !is_upper(text[0])) throw expected("a type name, which starts with A-Z");
  return take(text.size());
}

std::string Scanner::name(std::string_view what, std::string_view alternative) {
  const std::string_view text = peek_word();
  if (text.empty() || is_upper(text[0]) || is_digit(text[0])) {
    throw expected(fmt::format("{}, which starts with a-z or _{}", what, alternative));
  }
  return take(text.size());
}

std::string Scanner::property_name(std::string_view what) {
  return peek("\"") ? string() : name(what, ", or stands in double quotes");
}

std::string Scanner::word(std::string_view what) {
  const std::string_view text =
      prefix_where(source_.substr(offset()), [](char c) { return is_word_char(c) || c == '-'; });
  if (text.empty()) throw expected(what);
  return take(text.size());
}

std::string Scanner::string() {
  const std::size_t start = offset();
  if (!accept("\"")) throw expected("a string in double quotes");
  std::string text;
  while (at_ < source_.size()) {
    const char c = source_[at_++];
    taken_ = at_;
    if (c == '"') return text;
    if (c == '\r' && source_.substr(at_).starts_with('\n')) continue;
    if (c != '\\' || at_ == source_.size()) {
      text += c;
      continue;
    }
    const std::size_t escape = std::string_view{R"("\nrt)"}.find(source_[at_++]);
    if (escape == std::string_view::npos) {
      throw error_at(at_ - 2, R"(unknown escape; a string knows \" \\ \n \r \t, so double the \)");
    }
    text += "\"\\\n\r\t"[escape];
  }
  throw error_at(start, "this string is never closed");
}

std::optional<std::string> Scanner::accept_number() {
  const std::string_view rest = source_.substr(offset());
  const std::size_t sign = rest.starts_with('-') ? 1 : 0;
  std::size_t size = sign + prefix_where(rest.substr(sign), is_digit).size();
  if (size == sign) return std::nullopt;
  const std::size_t zeros = std::min(rest.find_first_not_of('0', sign), size - 1) - sign;
  if (rest.size() > size + 1 && rest[size] == '.' && is_digit(rest[size + 1])) {
    size += 1 + prefix_where(rest.substr(size + 1), is_digit).size();
  }
  return take(size).erase(sign, zeros);
}

std::uint32_t Scanner::count(std::string_view what) {
  const std::size_t start = offset();
  const auto value = parse_count(accept_number().value_or(""));
  if (!value || *value > std::numeric_limits<std::int32_t>::max()) {
    at_ = start;
    throw expected(what);
  }
  return static_cast<std::uint32_t>(*value);
}

void Scanner::skip_block() {
  for (std::size_t depth = 1; depth > 0;) {
    if (at_end()) throw expected("'}'");
    if (peek("\"")) {
      string();
      continue;
    }
    const char c = source_[at_++];
    if (c == '{') ++depth;
    if (c == '}') --depth;
  }
}

Error Scanner::error_at(std::size_t at, std::string_view message) const {
  const std::string_view before = source_.substr(0, at);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return {
      ErrorKind::bad_request,
      fmt::format("{}:{}:{}: {}", file_, std::ranges::count(before, '\n') + 1,
                  std::ssize(line) - std::ranges::count_if(line, is_continuation) + 1, message)};
}

Error Scanner::expected(std::string_view what) {
  if (at_end()) return error_at(at_, fmt::format("expected {}, found the end", what));
  std::string_view found = peek_word();
  if (found.empty()) {
    found = source_.substr(at_, 1 + prefix_where(source_.substr(at_ + 1), is_continuation).size());
  }
  return error_at(
      at_, fmt::format("expected {}, found '{}'{}", what, excerpt(found),
                       found.size() > 1 && !is_word_char(found[0]) ? ", which is not ASCII" : ""));
}

}  // namespace omnigraph
