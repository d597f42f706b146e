#pragma once

#include <string>

#include "lib/import/read/row_source.hpp"

namespace omnigraph::importing {

/// `text` converted from what its byte order mark says, or else from `encoding`. With neither, it
/// is taken to be UTF-8 already.
[[nodiscard]] TableText as_utf8(const TableText& text, std::string encoding);

}  // namespace omnigraph::importing
