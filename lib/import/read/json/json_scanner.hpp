#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/import/read/row_source.hpp"

namespace omnigraph::importing {

/// A row and the values in it may have this many levels.
inline constexpr std::size_t max_row_depth = 201;

/// White space, and the bytes of a byte order mark, which files that were joined have between rows.
[[nodiscard]] inline bool is_json_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\xEF' || c == '\xBB' ||
         c == '\xBF';
}

/// The text of a JSON string, given with its quotes. Throws BadInput if it is none.
[[nodiscard]] std::string json_string_text(std::string_view quoted);

/// A position in a JSON text that need not fit in memory. It follows strings and brackets, and
/// leaves what is within a value to its caller. Whatever is amiss throws.
class JsonScanner {
 public:
  static constexpr int end_of_text = -1;

  explicit JsonScanner(const TableText& text) : text_{text} {}

  /// From now on it reads only `piece`, which is at `offset` in the text, and its views last as
  /// long as that. Otherwise they last until it moves on.
  void confine_to(std::string_view piece, std::uint64_t offset);

  [[nodiscard]] std::uint64_t offset() const { return window_offset_ + at_; }
  void go_to(std::uint64_t offset);
  /// The bytes from the position on, as far as they are in memory.
  [[nodiscard]] std::string_view ahead() const { return window_.substr(at_); }
  void advance(std::size_t bytes) { at_ += bytes; }
  /// The text from `begin` up to the position.
  [[nodiscard]] std::string_view text_since(std::uint64_t begin);

  /// The next byte that is no white space, at which it then stands.
  int peek() {
    do {
      while (at_ < window_.size() && is_json_space(window_[at_])) ++at_;
      if (at_ < window_.size()) return static_cast<unsigned char>(window_[at_]);
    } while (read_on());
    return end_of_text;
  }
  /// The first byte within the array or object at which it stands.
  int peek_inside();
  bool accept(char wanted) { return peek() == wanted && ++at_ > 0; }

  /// Passes over a value, and throws if that has more than `most_bytes`.
  void skip_value(std::uint64_t most_bytes = UINT64_MAX);
  /// The same for a value that is no longer than a row, which it returns as it is written.
  std::string_view raw_value();
  /// The two halves of `read_key`. The key is as it is written.
  std::string_view raw_key();
  void skip_colon() {
    if (!accept(':')) throw unexpected("':'", offset());
  }
  /// Passes over a key and its colon.
  std::string read_key();
  [[nodiscard]] std::string text_of_key(std::string_view raw) const;

  /// Calls `item` at each item of the array or object at which it stands; `item` passes over it.
  template <class Item>
  void each_item(const Item& item) {
    const bool is_array = peek() == '[';
    const std::uint64_t begin = offset();
    ++at_;
    if (accept(is_array ? ']' : '}')) return;
    do {
      if (peek() == end_of_text) throw cut_off(begin);
      item();
    } while (accept(','));
    if (!accept(is_array ? ']' : '}'))
      throw unexpected(is_array ? "',' or ']'" : "',' or '}'", begin);
  }

  [[nodiscard]] Error invalid(std::string_view what) const;
  [[nodiscard]] Error too_deep(std::uint64_t begin, std::size_t depth) const;

 private:
  /// Moves the window to the position; false at the end of the text.
  bool read_on();
  [[nodiscard]] Error cut_off(std::uint64_t begin) const;
  /// Something other than `wanted` comes next, in the value that starts at `begin`.
  [[nodiscard]] Error unexpected(std::string_view wanted, std::uint64_t begin);

  const TableText& text_;
  bool is_confined_ = false;
  std::string_view window_;
  std::uint64_t window_offset_ = 0;
  std::size_t at_ = 0;  ///< In the window.
  std::string scratch_;
  std::string long_value_;  ///< One that began before the window.
};

}  // namespace omnigraph::importing
