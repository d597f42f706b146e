#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/output.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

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
  bool paged = false;         ///< On a terminal it goes through the pager.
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

}  // namespace omnigraph
