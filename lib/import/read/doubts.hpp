#pragma once

#include "lib/import/read/cell_grid.hpp"

/// What a first import asks of a grid's header and of its first and last row. Each throws, and
/// names the flag that decides, where a line may not be what its place says.
namespace omnigraph::importing {

/// Whether the line that `heading` has for the header is a row of data.
[[nodiscard]] bool header_is_data(const Heading& heading, const Grid& grid, const Layout& layout);

/// Whether the header is a title, and whether the table ends in totals or notes. `last` has the
/// offsets of the last few rows, the very last first.
void doubt_outer_rows(const RowSource& rows, const Heading& heading,
                      const std::vector<std::uint64_t>& last, const Layout& layout);

/// The last row that is no note, if it has the totals of those above it.
[[nodiscard]] std::optional<TableFacts::Totals> totals_among(const RowSource& rows,
                                                             const std::vector<std::uint64_t>& last,
                                                             const Layout& layout);

}  // namespace omnigraph::importing
