#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/read/csv_scanner.hpp"
#include "lib/import/read/dump.hpp"

namespace omnigraph::importing {

/// How a CSV file is written, as its first rows show it.
struct CsvLayout {
  CsvDialect dialect;
  std::vector<std::string> header;  ///< As written.
  std::uint64_t skipped_bytes = 0;  ///< By --skip.
  std::uint64_t header_offset = 0;  ///< Or that of the first row, if the file has no header.
  std::uint64_t data_offset = 0;
  std::size_t titles = 0;  ///< Lines above the header that are taken for titles.
  std::string first_title;
  std::size_t spare_cells = 0;  ///< Empty ones that end every row, but not the header.
  /// The offset of a row that has or lacks a space after a separator, against the dialect.
  std::optional<std::uint64_t> oddly_spaced_row;
};

/// Throws if there is no header, or if two separators do equally well.
[[nodiscard]] CsvLayout find_layout(const Source& source, const DumpOptions& options);

/// Whether the first line names each property of `type` between commas, as `export` writes it.
[[nodiscard]] bool begins_as_export(const Source& source, const Type& type);
/// Whether the first line has the names of `header`, an argument of --header, in their order.
[[nodiscard]] bool begins_with_header(const Source& source, std::string_view header);

}  // namespace omnigraph::importing
