#pragma once

#include "cli/command.hpp"
#include "omnigraph/import.hpp"

namespace omnigraph::cli {

/// A flag whose arguments a type keeps as notes.
Option& kept_flag(Command& command, ImportRequest& request, Setting setting, const char* value,
                  const std::string& help);

/// The flags that say how a file is read and what its key is, which `import` and `diff` share.
void reading_flags(Command& command, ImportRequest& request);
void rename_flag(Command& command, ImportRequest& request);

}  // namespace omnigraph::cli
