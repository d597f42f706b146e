#pragma once

#include <optional>
#include <string>

#include "lib/io/stored_text.hpp"

namespace omnigraph::importing {

/// Throws unless iconv knows `encoding`.
void check_encoding(const std::string& encoding);

/// The UTF-8 text in the bytes of the file `name`: unpacked if they are gzip, and converted if
/// there is an `encoding`. Throws if there is no text, or if it is a known kind that is no table.
[[nodiscard]] StoredText decoded(StoredText bytes, const std::string& name,
                                 const std::optional<std::string>& encoding);

}  // namespace omnigraph::importing
