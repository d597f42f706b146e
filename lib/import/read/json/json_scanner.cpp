#include "lib/import/read/json/json_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/json_text.hpp"
#include "lib/value/value.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

/// Follows one string, array or object to its end, over as many parts as its text comes in.
class JsonNesting {
 public:
  /// How many bytes of `part` belong to the value if it ends there, and otherwise npos.
  std::size_t end_in(std::string_view part) {
    std::size_t at = 0;
    while (at < part.size()) {
      if (escaped_) {
        escaped_ = false;
        ++at;
      } else if (in_string_) {
        at += first_json_special(part.substr(at));
        if (at == part.size()) break;
        const char special = part[at++];
        escaped_ = special == '\\';
        in_string_ = special != '"';
        if (!in_string_ && depth_ == 0) return at;
      } else {
        // The two kinds of bracket differ in one bit.
        const auto is_plain = [](char c) {
          return c != '"' && (c | 0x20) != '{' && (c | 0x20) != '}';
        };
        while (at < part.size() && is_plain(part[at])) ++at;
        if (at == part.size()) break;
        const char mark = part[at++];
        in_string_ = mark == '"';
        if ((mark | 0x20) == '{') deepest_ = std::max(deepest_, ++depth_);
        if ((mark | 0x20) == '}' && --depth_ == 0) return at;
      }
    }
    return std::string_view::npos;
  }

  [[nodiscard]] std::size_t deepest() const { return deepest_; }

 private:
  std::size_t depth_ = 0;
  std::size_t deepest_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

// The same for a number or a word.
std::size_t end_of_word(std::string_view part) {
  const auto* end = std::ranges::find_if(
      part, [](char c) { return is_json_space(c) || c == ',' || c == '}' || c == ']'; });
  return end == part.end() ? std::string_view::npos : static_cast<std::size_t>(end - part.begin());
}

}  // namespace

std::string json_string_text(std::string_view quoted) {
  const std::string_view inner = quoted.substr(1, quoted.size() - 2);
  if (first_json_special(inner) == inner.size()) return std::string{inner};
  return unquote(canonical_value(quoted, "", {}));
}

void JsonScanner::confine_to(std::string_view piece, std::uint64_t offset) {
  is_confined_ = true;
  window_ = piece;
  window_offset_ = offset;
  at_ = 0;
}

void JsonScanner::go_to(std::uint64_t offset) {
  if (offset < window_offset_ || offset > window_offset_ + window_.size()) {
    window_ = {};
    window_offset_ = offset;
  }
  at_ = offset - window_offset_;
}

bool JsonScanner::read_on() {
  if (is_confined_ || offset() == text_.bytes.size()) return false;
  activity::throw_if_interrupted();
  window_offset_ = offset();
  at_ = 0;
  window_ = text_.bytes.read(window_offset_, piece_bytes, scratch_);
  return true;
}

std::string_view JsonScanner::text_since(std::uint64_t begin) {
  return begin >= window_offset_ ? window_.substr(begin - window_offset_, offset() - begin)
                                 : text_.bytes.read(begin, offset() - begin, long_value_);
}

int JsonScanner::peek_inside() {
  const std::uint64_t begin = offset();
  ++at_;
  const int first = peek();
  go_to(begin);
  return first;
}

void JsonScanner::skip_value(std::uint64_t most_bytes) {
  const int first = peek();
  const std::uint64_t begin = offset();
  if (first == end_of_text) throw cut_off(begin);
  const bool is_word = first != '"' && first != '{' && first != '[';
  for (JsonNesting nesting;;) {
    const std::size_t end = is_word ? end_of_word(ahead()) : nesting.end_in(ahead());
    if (nesting.deepest() > max_row_depth) throw too_deep(begin, nesting.deepest());
    at_ = end == std::string_view::npos ? window_.size() : at_ + end;
    if (offset() - begin > most_bytes) throw text_.row_too_long(begin, offset() - begin);
    if (end != std::string_view::npos) break;
    if (read_on()) continue;
    if (is_word) break;
    throw cut_off(begin);
  }
  if (offset() == begin) throw invalid("expected a value");
}

std::string_view JsonScanner::raw_value() {
  peek();
  const std::uint64_t begin = offset();
  skip_value(max_row_bytes);
  return text_since(begin);
}

std::string_view JsonScanner::raw_key() {
  if (peek() != '"') throw invalid("expected a key in double quotes");
  return raw_value();
}

std::string JsonScanner::read_key() {
  std::string key = text_of_key(raw_key());
  skip_colon();
  return key;
}

std::string JsonScanner::text_of_key(std::string_view raw) const try {
  text_.require_utf8(raw);
  return json_string_text(raw);
} catch (const BadInput&) {
  throw invalid("a key holds a bad escape or a control character");
}

Error JsonScanner::invalid(std::string_view what) const {
  return text_.fault(offset(), fmt::format("invalid JSON: {}", what),
                     "correct the file, or name its format with --input");
}

Error JsonScanner::unexpected(std::string_view wanted, std::uint64_t begin) {
  return peek() == end_of_text ? cut_off(begin) : invalid(fmt::format("expected {}", wanted));
}

Error JsonScanner::cut_off(std::uint64_t begin) const {
  return text_.fault(begin, "the JSON is cut off: what begins here never ends",
                     "fetch the file again");
}

Error JsonScanner::too_deep(std::uint64_t begin, std::size_t depth) const {
  return text_.past_limit(begin, "json_depth", max_row_depth - 1, depth - 1,
                          "a value has too many levels");
}

}  // namespace omnigraph::importing
