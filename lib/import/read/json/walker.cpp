#include "lib/import/read/json/walker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/read/json/values.hpp"
#include "lib/value/value.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {

Error JsonWalker::invalid(std::string_view what) const {
  return text_.fault(at, fmt::format("invalid JSON: {}", what),
                     "correct the file, or name its format with --input");
}

Error JsonWalker::cut_off(std::uint64_t begin) const {
  return text_.fault(begin, "the JSON is cut off: what begins here never ends",
                     "fetch the file again");
}

Error JsonWalker::too_deep(std::uint64_t begin, std::size_t depth) const {
  return text_.past_limit(begin, "json_depth", max_row_depth - 1, depth - 1,
                          "a value has too many levels");
}

// The bytes from the position on, of which there are none only at the end.
std::string_view JsonWalker::ahead() {
  if (at < window_at_ || at >= window_at_ + window_.size()) {
    activity::throw_if_interrupted();
    window_ = text_.bytes.read(window_at_ = at, piece_bytes, scratch_);
  }
  return window_.substr(at - window_at_);
}

template <class Stop>
int JsonWalker::skip_until(Stop stop) {
  for (std::string_view text = ahead(); !text.empty(); text = ahead()) {
    const auto* found = std::ranges::find_if(text, stop);
    at += static_cast<std::uint64_t>(found - text.begin());
    if (found != text.end()) return static_cast<unsigned char>(*found);
  }
  return end_of_text;
}

int JsonWalker::peek() {
  return skip_until([](char c) { return !is_json_space(c); });
}

int JsonWalker::peek_inside() {
  const std::uint64_t begin = at++;
  const int first = peek();
  at = begin;
  return first;
}

bool JsonWalker::has_more(char closing, std::uint64_t begin) {
  const int next = peek();
  if (next == end_of_text) throw cut_off(begin);
  if (next != ',' && next != closing) throw invalid(fmt::format("expected ',' or '{}'", closing));
  return next == ',';
}

void JsonWalker::skip_value(std::uint64_t most_bytes) {
  const int first = peek();
  const std::uint64_t begin = at;
  if (first == end_of_text) throw cut_off(begin);
  bool ended = first != '"' && first != '{' && first != '[';
  if (ended) skip_until(ends_json_word);
  if (ended && at == begin) throw invalid("expected a value");
  for (JsonNesting nesting; !ended && at - begin <= most_bytes;) {
    const std::string_view text = ahead();
    if (text.empty()) throw cut_off(begin);
    const std::size_t end = nesting.end_in(text);
    if (nesting.deepest() > max_row_depth) throw too_deep(begin, nesting.deepest());
    ended = end != std::string_view::npos;
    at += ended ? end : text.size();
  }
  if (at - begin > most_bytes)
    throw text_.past_limit(begin, "row_bytes", most_bytes, at - begin, "the row is too long");
}

std::string_view JsonWalker::skip_key() {
  if (peek() != '"') throw invalid("expected a key in double quotes");
  const std::uint64_t begin = at;
  skip_value(max_row_bytes);
  if (begin >= window_at_) {
    key_ = window_.substr(begin - window_at_, at - begin);
  } else {
    std::string scratch;
    key_ = text_.bytes.read(begin, at - begin, scratch);
  }
  if (peek() != ':') throw peek() == end_of_text ? cut_off(begin) : invalid("expected ':'");
  ++at;
  return key_;
}

std::string JsonWalker::read_key() {
  const std::string_view quoted = skip_key();
  text_.require_utf8(quoted);
  try {
    return json_string_text(quoted);
  } catch (const BadInput&) {
    throw invalid("a key holds a bad escape or a control character");
  }
}

}  // namespace omnigraph::importing
