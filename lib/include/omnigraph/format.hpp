#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/file.hpp"

/// Writers for the stream of changes.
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
  JsonOut& value(const std::vector<std::string>& texts);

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

class Graph;

enum class Format : std::uint8_t {
  text,
  json,
  jsonl,
  csv,
  debezium,
  dot,
  rows,
  markdown,
  pretty,
  html,
};

/// What a format has a place for.
struct FormatTraits {
  std::string_view name;
  bool whole_blocks = false;  ///< It shows a block's renamed types and steps, and takes `stat`.
  bool trailer = false;       ///< It prints a cursor or a page token.
  bool report = false;        ///< It is for people: it has labels, and cuts unless `full`.
  bool cuts_rows = false;     ///< It takes `max_rows`.
};

[[nodiscard]] const FormatTraits& traits_of(Format format);

/// Throws for a word that names no format.
[[nodiscard]] Format format_named(std::string_view name);

/// How text looks. The default is plain and stable, for a pipe.
struct Style {
  enum class Ink : std::uint8_t { added, changed, removed, commit, bold, faint };

  bool terminal = false;  ///< Adds what only a person wants, such as readable times.
  bool color = false;
  std::size_t width = 100;  ///< The columns that `pretty` keeps its lines within.

  [[nodiscard]] std::string_view on(Ink ink) const;
  [[nodiscard]] std::string_view off() const { return color ? "\x1B[0m" : ""; }
  [[nodiscard]] std::string paint(Ink ink, std::string_view text) const;
  [[nodiscard]] static Ink ink_for(Op op) { return static_cast<Ink>(op); }
  /// `+3 ~1 -2`
  [[nodiscard]] std::string summary(const Counts& counts) const;
  /// Microseconds, and on a terminal the time that they mean.
  [[nodiscard]] std::string timestamp(std::int64_t micros) const;
};

/// What a format of single changes does with a block's schema steps.
enum class Steps : std::uint8_t {
  shown,    ///< `jsonl` prints a line for them, and the others warn.
  omitted,  ///< The caller passes them on by other means.
};

struct WriterOptions {
  Format format = Format::text;
  bool many_blocks = false;  ///< A feed or a history, where otherwise there is exactly one block.
  bool stat = false;         ///< The summary in place of the changes.
  bool compact = false;      ///< JSON without indentation or a final newline.
  Style style;
  Steps steps = Steps::shown;
  bool raw = false;             ///< CSV without the guard against spreadsheet formulas.
  bool tombstones = false;      ///< Debezium follows each delete with its key and no value.
  std::uint64_t max_rows = 50;  ///< Of each type, in Markdown and HTML.
  bool catalog_ids = false;     ///< JSON has `Block::catalog_id` as `catalog_commit_id`.
  bool from_base = false;       ///< JSON also names a range's older end as `base_commit_id`.
  bool entities = false;        ///< DOT draws the inserts as what exists, and not as changes.
  bool full = false;            ///< A report cuts no value.
  bool one_entity = false;      ///< A history: `pretty` has no summaries, and CSV has times.
  /// Of a block in Markdown. With a check's report beside it, that fits a comment on GitHub.
  std::optional<std::size_t> max_bytes = 50'000;
  /// Gives the local graph that a block comes from, or null. A report looks up there the times of
  /// a range's ends, and the labels of the nodes that edges end at.
  std::function<Graph*()> graph;
};

/// What follows the last block.
struct Trailer {
  std::optional<std::string> next_page_token;
  std::optional<std::string> cursor;
  bool caught_up = false;        ///< Printed with a cursor.
  std::optional<bool> complete;  ///< Of a history.
};

/// Prints the stream of changes in one format, in bounded memory.
class ChangeWriter : public ChangeSink {
 public:
  virtual void finish(const Trailer& /*trailer*/) {}
};

/// Whether one of the block's schema steps states this rename.
[[nodiscard]] bool has_step_for(const Block& block, const Rename& rename);

/// `out` must outlive the writer, and is not flushed by it.
[[nodiscard]] std::unique_ptr<ChangeWriter> make_writer(Output& out, const WriterOptions& options);

/// Writes each insert as a line that `load` reads back.
class ExportLines : public ChangeSink {
 public:
  explicit ExportLines(Output& out) : json_{out, JsonOut::Layout::compact} {}
  void change(const Change& change) override;

 private:
  JsonOut json_;
  Fields fields_;
};

}  // namespace omnigraph
