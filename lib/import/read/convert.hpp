#pragma once

#include <string>

#include "lib/import/read/input_tables.hpp"

/// The kinds of file that another program must read.
namespace omnigraph::importing {

/// What the shell command `command` prints, given `file` on stdin. Throws unless it succeeds.
[[nodiscard]] StoredText converted(const NamedBytes& file, const std::string& command);

/// Each throws, with the --convert line for it, if `file` is known not to be CSV or JSON.
void refuse_foreign_name(const NamedBytes& file);
/// With --input, only a start that no table has is refused.
void refuse_foreign_text(const TableText& text, bool has_input_flag);

}  // namespace omnigraph::importing
