#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// What a user can say about how a file is read. Text is as the command line spells it, and is
/// empty where the flag is not given.
namespace omnigraph::importing {

/// What a file's name or --input says of its text.
enum class TextKind : std::uint8_t { unnamed, csv, json, json_lines };

/// Where a table's rows are, and how they are written.
struct Layout {
  std::string delimiter;
  std::string quote;  ///< One character, or `none`.
  std::string escape;
  std::optional<std::uint64_t> skip;
  std::optional<std::uint64_t> skip_last;
  std::string header;   ///< Names between commas, `first` or `none`.
  std::string records;  ///< Keys between dots, or `.` for the top of the document.
  std::vector<std::string> flatten;
  std::vector<std::string> nulls;
  bool pad = false;
  bool records_are_given = false;  ///< By a flag, and not only by a note.

  /// The columns that the stored type reads, which show where the header is. Empty on a first
  /// import, which is the only one to doubt its first and last row.
  std::vector<std::string> stored_columns;
  /// The columns that --column gives a type, whose values are not doubted.
  std::vector<std::string> declared_columns;
};

}  // namespace omnigraph::importing
