#include "lib/format/aligned_rows.hpp"

#include <algorithm>
#include <utility>

#include "lib/format/width.hpp"

namespace omnigraph {

void AlignedRows::add(std::vector<std::string> cells) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (std::size_t i = 0; i < cells.size(); ++i)
    widths_[i] = std::max(widths_[i], display_width(cells[i]));
  rows_.push_back(std::move(cells));
}

void AlignedRows::write(Output& out) {
  constexpr std::string_view gap = "  ";
  for (const auto& cells : std::exchange(rows_, {})) {
    std::size_t used = 0;
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
      if (widths_[i] == 0) continue;
      out << cells[i] << padding(cells[i], widths_[i]) << gap;
      used += widths_[i] + gap.size();
    }
    constexpr std::size_t narrowest = 16;
    if (!cells.empty()) {
      const bool plain = cells.back().find('\x1B') == std::string::npos;
      out << (plain ? fitted(cells.back(), std::max(room_ - std::min(room_, used), narrowest))
                    : cells.back());
    }
    out << '\n';
  }
}

}  // namespace omnigraph
