#pragma once

#include <cstdint>
#include <string_view>

namespace omnigraph::cli {

enum class Role : std::uint8_t {
  writer,  ///< It must be told its store, so that no stray ./graph.omni is changed.
  reader,
  report,  ///< A reader whose text is for a person, and so may go through the pager.
};

/// What the command at `path` does with its store. Any that is not known to read is a writer.
[[nodiscard]] Role role_of(std::string_view path);

}  // namespace omnigraph::cli
