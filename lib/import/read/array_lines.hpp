#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/import/read/cell_grid.hpp"

/// Text with one JSON value to a line. Sheets, SQL tables and the like are copied into this form,
/// where their cells keep their types and threads can read them.
namespace omnigraph::importing {

/// Appends the JSON text `value` with no line end but the one that follows it.
void append_on_one_line(std::string& out, std::string_view value);

/// The lines from `offset` on. Throws for one that is too long.
[[nodiscard]] std::vector<Piece> line_pieces(const TableText& text, std::uint64_t offset);

/// Each line that is not empty has an array. For `sheet_width`, see `Grid`.
[[nodiscard]] std::shared_ptr<Grid> array_lines(TableText text, std::size_t sheet_width = 0);

}  // namespace omnigraph::importing
