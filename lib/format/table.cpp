#include "lib/format/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace omnigraph {
namespace {

std::size_t display_width(std::string text) {
  for (std::size_t at = 0; (at = text.find('\x1B', at)) != std::string::npos;)
    text.erase(at, text.find('m', at) - at + 1);
  // fmt pads by columns, wide scripts included, so its padding tells the width.
  const std::size_t room = text.size() + 1;
  return room - (fmt::formatted_size("{:{}}", text, room) - text.size());
}

}  // namespace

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
      if (i + 1 < cells.size() && widths_[i] > 0)
        out << std::string(widths_[i] - display_width(cells[i]), ' ') << gap_;
    }
    out << '\n';
  }
}

}  // namespace omnigraph
