#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/import/read/row_source.hpp"
#include "lib/import/read/unpack.hpp"
#include "lib/import/read/workbook/number_format.hpp"

/// The parts of an .xlsx workbook that hold values.
namespace omnigraph::importing {

/// They are held in memory, with four bytes more for each.
inline constexpr std::size_t max_shared_string_bytes = std::size_t{128} << 20;

/// What the cells of all sheets refer to.
struct WorkbookCommons {
  bool counts_from_1904 = false;
  std::vector<NumberFormat> styles;
  std::string strings;  ///< The shared ones, each as a JSON string.
  std::vector<std::uint32_t> string_ends;
};

void read_shared_strings(const ByteStream& xml, const std::string& name, WorkbookCommons& commons);

struct Sheet {
  TableText text;         ///< For `array_lines`. Row N of the sheet is its line N.
  std::size_t width = 0;  ///< Up to the last column that has a value.
};

[[nodiscard]] Sheet read_sheet(const ByteStream& xml, const std::string& name,
                               const WorkbookCommons& commons, UnpackBudget& budget);

}  // namespace omnigraph::importing
