#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/output.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

enum class Format : std::uint8_t { text, json, jsonl, csv, debezium, dot, rows, markdown };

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

/// What a format of single changes does with a block's schema steps. Text, JSON and Markdown
/// always show them.
enum class Steps : std::uint8_t {
  warning,
  line,     ///< `jsonl` prints a line for them. The others warn.
  omitted,  ///< The caller passes them on by other means.
};

struct WriterOptions {
  Format format = Format::text;
  bool many_blocks = false;  ///< A feed or a history, where otherwise there is exactly one block.
  bool stat = false;         ///< Counts per type in place of the changes; text, JSON or Markdown.
  bool compact = false;      ///< JSON without indentation or a final newline.
  Style style;
  Steps steps = Steps::warning;
  bool raw = false;             ///< CSV without the guard against spreadsheet formulas.
  bool tombstones = false;      ///< Debezium follows each delete with its key and no value.
  std::uint64_t max_rows = 50;  ///< Of each table in Markdown.
  bool catalog_ids = false;     ///< JSON has `Block::catalog_id` as `catalog_commit_id`.
  bool from_base = false;       ///< JSON also names a range's older end as `base_commit_id`.
  bool entities = false;        ///< DOT draws the inserts as what exists, and not as changes.
  bool full = false;            ///< A format for people cuts no value.
};

/// What follows the last block.
struct Trailer {
  std::optional<std::string> next_page_token;
  std::optional<std::string> cursor;
  bool caught_up = false;        ///< Printed with a cursor.
  std::optional<bool> complete;  ///< Of a history.
};

/// Prints the stream of changes in one format, holding one change at a time.
class ChangeWriter : public ChangeSink {
 public:
  virtual void finish(const Trailer& /*trailer*/) {}
};

/// `out` must outlive the writer, and is not flushed by it.
[[nodiscard]] std::unique_ptr<ChangeWriter> make_writer(Output& out, const WriterOptions& options);

}  // namespace omnigraph
