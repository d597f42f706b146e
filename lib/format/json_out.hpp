#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "lib/io/output.hpp"

namespace omnigraph {

/// Streams JSON, compact or indented by two spaces, and splices stored values into it unparsed.
class JsonOut {
 public:
  enum class Layout : std::uint8_t { compact, indented };

  JsonOut(Output& out, Layout layout) : out_{out}, indented_{layout == Layout::indented} {}

  JsonOut& begin_object() { return open('{'); }
  JsonOut& end_object() { return close('}'); }
  JsonOut& begin_array() { return open('['); }
  JsonOut& end_array() { return close(']'); }
  /// Ends a top-level value with a newline. Another may follow.
  void end_line() { out_ << '\n'; }

  /// `name` must need no escapes.
  [[gnu::always_inline]] JsonOut& key(std::string_view name) {
    using namespace std::string_view_literals;
    if (indented_) {
      separate();
      out_.put("\""sv, name, "\": "sv);
    } else {
      out_.put(std::exchange(empty_, false) ? "\""sv : ",\""sv, name, "\":"sv);
    }
    after_key_ = true;
    return *this;
  }

  /// A key of the user's, such as a property's name. It holds no control character.
  [[gnu::always_inline]] JsonOut& escaped_key(std::string_view name) {
    return has_quote_or_backslash(name) ? key_with_escapes(name) : key(name);
  }

  /// A value that is compact JSON already.
  [[gnu::always_inline]] JsonOut& raw(std::string_view json) {
    separate();
    if (indented_ && (json.starts_with('[') || json.starts_with('{'))) {
      reindent(json);
    } else {
      out_ << json;
    }
    return *this;
  }
  /// A name or an id of our own making, which needs no escapes.
  JsonOut& word(std::string_view text) {
    separate();
    out_.put(std::string_view{"\""}, text, std::string_view{"\""});
    return *this;
  }
  /// Text that is known to be UTF-8.
  JsonOut& string(std::string_view text);

  /// Any bytes: what is not UTF-8 is replaced.
  JsonOut& value(std::string_view text);
  template <std::integral T>
  JsonOut& value(T number) {
    if constexpr (std::same_as<T, bool>) {
      return raw(number ? "true" : "false");
    } else {
      return raw(std::to_string(number));
    }
  }
  template <class T>
  JsonOut& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : raw("null");
  }

  /// An absent value is null.
  template <class T>
  JsonOut& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }
  /// An absent value leaves the field out.
  template <class T>
  JsonOut& field_if(std::string_view name, const std::optional<T>& content) {
    return content ? field(name, *content) : *this;
  }

 private:
  // Every value of every entity comes through here, so it looks at eight bytes at a time, with
  // loads that may overlap.
  [[gnu::always_inline]] static bool has_quote_or_backslash(std::string_view text) {
    const auto load = [&](auto word, std::size_t at) {
      std::memcpy(&word, text.data() + at, sizeof word);
      return std::uint64_t{word};
    };
    const auto holds_one = [](std::uint64_t word) {
      constexpr std::uint64_t ones = 0x0101010101010101;
      const std::uint64_t quotes = word ^ (ones * '"');
      const std::uint64_t slashes = word ^ (ones * '\\');
      return ((((quotes - ones) & ~quotes) | ((slashes - ones) & ~slashes)) & (ones * 0x80)) != 0;
    };
    const std::size_t size = text.size();
    if (size < 4) return std::ranges::any_of(text, [](char c) { return c == '"' || c == '\\'; });
    if (size <= 8) return holds_one(load(0U, 0) << 32 | load(0U, size - 4));
    for (std::size_t at = 0; at + 8 < size; at += 8) {
      if (holds_one(load(0ULL, at))) return true;
    }
    return holds_one(load(0ULL, size - 8));
  }
  JsonOut& key_with_escapes(std::string_view name);

  void separate() {
    if (std::exchange(after_key_, false) || depth_ == 0) return;
    if (!std::exchange(empty_, false)) out_ << ',';
    if (indented_) new_line();
  }
  JsonOut& open(char bracket) {
    separate();
    out_ << bracket;
    ++depth_;
    empty_ = true;
    return *this;
  }
  JsonOut& close(char bracket) {
    --depth_;
    if (!std::exchange(empty_, false) && indented_) new_line();
    out_ << bracket;
    return *this;
  }
  void new_line();
  void reindent(std::string_view json);

  Output& out_;
  bool indented_;
  std::size_t depth_ = 0;
  bool empty_ = true;
  bool after_key_ = false;
};

}  // namespace omnigraph
