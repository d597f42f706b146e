#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lib/import/read/options.hpp"
#include "lib/import/read/row_source.hpp"

namespace omnigraph::importing {

/// Where the rows of a JSON text are.
struct JsonPlace {
  enum class Rows : std::uint8_t { objects, members, arrays, values };

  Rows rows = Rows::objects;
  std::vector<Piece> pieces;  ///< Whole rows, with only commas and spaces between.
  std::string records;        ///< As --records names it. Empty for JSON Lines.
  std::vector<Remark> remarks;
};

/// The rows at `place`, which are no arrays. If they are members, their names are the column and
/// the key `key`.
[[nodiscard]] std::unique_ptr<RowSource> object_rows(const TableText& text, JsonPlace place,
                                                     const std::string& key, const Layout& layout);

}  // namespace omnigraph::importing
