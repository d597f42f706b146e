#pragma once

#include <memory>

#include "lib/import/read/options.hpp"
#include "lib/import/read/row_source.hpp"

namespace omnigraph::importing {

/// Finds the rows in a JSON text of any size. Throws unless the text is complete, and has them in
/// one place.
[[nodiscard]] std::unique_ptr<RowSource> json_rows(const TableText& text, TextKind kind,
                                                   const Layout& layout);

}  // namespace omnigraph::importing
