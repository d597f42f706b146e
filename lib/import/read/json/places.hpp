#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/import/read/options.hpp"
#include "lib/import/read/row_source.hpp"

/// Finds the rows in a JSON text of any size, by its strings and brackets alone.
namespace omnigraph::importing {

/// What a file's name or --input says of its text.
enum class JsonKind : std::uint8_t { unnamed, document, lines };

struct JsonPlace {
  enum class Rows : std::uint8_t { objects, members, arrays, values };

  Rows rows = Rows::objects;
  std::vector<Piece> pieces;  ///< Whole rows, with only commas and spaces between.
  std::string records;        ///< As --records names it. Empty for JSON Lines.
  std::vector<Remark> remarks;
};

/// Throws unless the text is complete, and has its rows in one place.
[[nodiscard]] JsonPlace find_json_place(const TableText& text, JsonKind kind, const Layout& layout);

}  // namespace omnigraph::importing
