#include "lib/format/table.hpp"

#include <algorithm>
#include <utility>

#include "lib/format/width.hpp"

namespace omnigraph {

void Table::add(std::vector<std::string> cells) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (std::size_t i = 0; i < cells.size(); ++i)
    widths_[i] = std::max(widths_[i], display_width(cells[i]));
  rows_.push_back(std::move(cells));
}

void Table::write(Output& out) {
  for (const auto& cells : std::exchange(rows_, {})) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      out << cells[i];
      if (i + 1 < cells.size() && widths_[i] > 0) out << padding(cells[i], widths_[i]) << gap_;
    }
    out << '\n';
  }
}

}  // namespace omnigraph
