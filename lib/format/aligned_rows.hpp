#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "omnigraph/file.hpp"

namespace omnigraph {

/// Rows of cells in aligned columns. Cells must be printable already, and may be coloured.
class AlignedRows {
 public:
  /// Cuts the last cell of each row, unless it has colour, to keep lines within `columns`.
  void fit(std::size_t columns) { room_ = columns; }

  void add(std::vector<std::string> cells);
  /// Keeps memory flat for a listing of any length.
  void write_if_long(Output& out) {
    if (rows_.size() >= 1000) write(out);
  }
  /// Writes and forgets the rows so far. Later rows get columns at least as wide.
  void write(Output& out);

 private:
  std::size_t room_ = SIZE_MAX;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
};

}  // namespace omnigraph
