#pragma once

#include <string>
#include <string_view>

#include "omnigraph/format.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

/// Streams the cells of RFC 4180 rows. Null is an empty cell, and the empty string is `""`.
class CsvOut {
 public:
  /// Unless `options.raw`, text that a spreadsheet would run gets a `'` before it. So does text
  /// that begins with one, which lets a reader take the guard off. On a terminal, control
  /// characters are escaped. A cell with any byte of `special` stands in quotes.
  CsvOut(Output& out, const WriterOptions& options, std::string_view special = "\",\r\n")
      : out_{out}, raw_{options.raw}, terminal_{options.style.terminal}, special_{special} {}

  /// A name or an id of our own making, which needs no quotes.
  CsvOut& word(std::string_view text);
  CsvOut& text(std::string_view text) { return cell(text, !raw_); }
  /// A stored value. A string loses its JSON quotes, except in a `Json` property.
  CsvOut& value(std::string_view json, Scalar scalar);
  void end_row();

 private:
  CsvOut& cell(std::string_view content, bool guarded);

  Output& out_;
  bool raw_;
  bool terminal_;
  std::string_view special_;
  bool in_row_ = false;
  std::string scratch_;
  std::string escaped_;
};

}  // namespace omnigraph
