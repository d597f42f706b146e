#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/import/read/row_source.hpp"

namespace omnigraph::importing {

/// A position in a JSON text that need not fit in memory. Whatever is amiss throws.
class JsonWalker {
 public:
  static constexpr int end_of_text = -1;

  explicit JsonWalker(const TableText& text) : text_{text} {}

  /// The next byte that is no white space, at which it then stands.
  int peek();
  /// The first byte within the array or object at which it stands.
  int peek_inside();
  /// Passes over a value, and throws if that has more than `most_bytes`.
  void skip_value(std::uint64_t most_bytes = UINT64_MAX);
  /// Passes over a key and its colon.
  std::string_view skip_key();
  std::string read_key();

  /// Calls `item` at each item of the array or object at which it stands; `item` passes over it.
  template <class Item>
  void each_item(const Item& item) {
    const char closing = peek() == '[' ? ']' : '}';
    const std::uint64_t begin = at++;
    for (bool more = peek() != closing; more; at += more ? 1 : 0) {
      if (peek() == end_of_text) throw cut_off(begin);
      item();
      more = has_more(closing, begin);
    }
    ++at;
  }

  [[nodiscard]] Error invalid(std::string_view what) const;
  [[nodiscard]] Error too_deep(std::uint64_t begin, std::size_t depth) const;

  std::uint64_t at = 0;

 private:
  [[nodiscard]] Error cut_off(std::uint64_t begin) const;
  std::string_view ahead();
  template <class Stop>
  int skip_until(Stop stop);
  bool has_more(char closing, std::uint64_t begin);

  const TableText& text_;
  std::uint64_t window_at_ = 0;
  std::string_view window_;
  std::string scratch_;
  std::string key_;
};

}  // namespace omnigraph::importing
