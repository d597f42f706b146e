#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/feed/change.hpp"
#include "lib/io/output.hpp"

namespace omnigraph {

enum class Format : std::uint8_t { text, json, jsonl, csv, debezium, dot };

/// Throws for a word that names no format.
[[nodiscard]] Format format_named(std::string_view name);

/// How text looks. The default is plain and stable, for a pipe.
struct Style {
  enum class Ink : std::uint8_t { added, changed, removed, commit, bold, faint };

  bool terminal = false;  ///< Adds what only a person wants, such as readable times.
  bool color = false;

  [[nodiscard]] std::string_view on(Ink ink) const;
  [[nodiscard]] std::string_view off() const { return color ? "\x1B[0m" : ""; }
  [[nodiscard]] std::string paint(Ink ink, std::string_view text) const;
  [[nodiscard]] static Ink ink_for(Op op) { return static_cast<Ink>(op); }
  /// `+3 ~1 -2`
  [[nodiscard]] std::string summary(const Counts& counts) const;
  /// Microseconds, and on a terminal the time that they mean.
  [[nodiscard]] std::string timestamp(std::int64_t micros) const;
};

struct WriterOptions {
  Format format = Format::text;
  bool many_blocks = false;  ///< A feed or a history, where otherwise there is exactly one block.
  bool stat = false;         ///< Counts per type in place of the changes; text and JSON only.
  bool compact = false;      ///< JSON without indentation or a final newline.
  Style style;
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
